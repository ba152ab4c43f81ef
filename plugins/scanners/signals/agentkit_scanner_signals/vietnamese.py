"""Vietnamese, typed with or without diacritics.

Bare `dung` may be đừng (don't), dừng (stop), dùng (use) or đúng (right), so such words count
alone only with their diacritics (`=`), and otherwise in phrases that leave no doubt.
"""

from .language import Language, Phrases

_NOT = "(?:không|ko|k|hông|chẳng)"
_YOU = "(?:bạn|em|mày|cậu)"
_I = "(?:tôi|mình|tao|anh|chị|tớ|em)"
_USE = "(?:(?:sử dụng|dùng|xài) )"
_END = "(?=$| (?:thay|chứ|đi|nhé|nha|mà|cho|mới|nữa|đâu) )"

MARKERS = Phrases("""
    không|ko|được|đc|rồi|chưa|này|nhé|nha|nhưng|của|phải|bạn|tôi|mình|giúp|sao|sai|lại|vẫn|lỗi
    đừng|đúng|dùng|dừng|khoan|thôi|ừ|vâng|dạ|đi|tiếp|cảm ơn|cám ơn|chuẩn|ngon|luôn|thay vì|xin
""")
"""Vietnamese phrases are tried only on words that hold one of these."""

VIETNAMESE = Language(
    objections=Phrases(f"""
        ^{_NOT}(?:$| phải| được| đúng| cần| dùng| nên| làm)
        ^(?:sai|nhầm|khoan|chưa được|chưa đúng|chưa ổn)
        =đừng(?! quên| lo)|^dừng
        ^đừng (?:có|dùng|sửa|xóa|xoá|làm|thêm|chạy|đổi|tự|viết|tạo|commit|push|bao giờ)
        dừng lại
        (?:sai|nhầm|hỏng|lỗi|thiếu) (?:\\S+ )?(?:rồi|hết|mất)|bị (?:sai|nhầm|hỏng)
        (?:{_NOT}|chưa) (?:đúng|chính xác|ổn|hoạt động|chạy được|phải (?:vậy|thế|ý|cái|như))
        đâu (?:có|phải)
        vẫn (?:còn |bị |đang |báo )*(?:lỗi|sai|chưa|{_NOT}|thế|vậy|fail|thiếu|hỏng)
        {_I} (?:đã |có |vừa )?(?:bảo|nói|dặn|yêu cầu) (?:là|rồi|{_YOU}|đừng|dùng|phải|đâu|{_NOT})
        ý (?:của )?{_I} (?:là|{_NOT})
        {_I} {_NOT} (?:muốn|bảo|yêu cầu|thích|cần|nói|thấy)
        sao (?:{_YOU} )?(?:lại|{_NOT}|chưa|vẫn|tự)|tại sao {_YOU}
        {_YOU} (?:lại |đã |vừa |đang )?(?:quên|bỏ sót|hiểu (?:sai|nhầm)|làm (?:sai|hỏng|gì)|chưa)
        (?:lẽ ra|đáng lẽ|đáng ra|ai bảo)
        (?:làm|viết|sửa|trả|đổi) lại|hoàn tác|quay lại như|như cũ
        chứ {_NOT}|mới đúng|(?:có )?chắc {_NOT}$|chắc chưa
        (?:dài|ngắn|chậm|phức tạp|rườm rà|dài dòng) quá|quá (?:dài|ngắn|chậm|phức tạp)
    """),
    revisions=Phrases("""
        thay vì|thay vào đó|phải (?:là|dùng)
        (?:ngắn|gọn|đơn giản|rõ|dài) (?:hơn|lại)
        ^(?:tại sao|vì sao|sao)
        (?:bị|còn) thiếu|bị (?:trùng|thừa)
    """),
    doubts=Phrases(f"""
        ^(?:nhưng|ủa|ơ|hả|thật ra|thực ra)
        vẫn|nên (?:là|dùng)|bị lỗi
        (?:chứ|mà|cơ|thôi)$
        ^(?:bỏ|giữ|chỉ)|{_NOT} cần
    """),
    reassurances=Phrases(f"""
        {_NOT} (?:sao|vấn đề gì|có gì|có vấn đề|còn lỗi|bị lỗi|lỗi)(?: đâu| nữa| rồi)?
        hết lỗi(?: rồi)?|(?:sửa|fix) (?:được |xong )?lỗi rồi
        {_NOT}(?: ,)? (?:cảm ơn|cám ơn|(?:vậy|thế) (?:là )?(?:được|ổn|đủ))
        {_I} (?:nhầm|sai)(?: rồi)?
        (?:đúng|phải|được) {_NOT}$
    """),
    assents=Phrases("""
        ừ+m?|ờ|uh|vâng|dạ|có|được|đc|oke|đồng ý|đúng|chuẩn|tốt|hay|ổn|tuyệt(?: vời)?|xong|không
        cảm ơn|cám ơn|xin chào|chào|tiếp(?: tục)?|(?:cứ )?làm|triển|chọn|phương án|cách|cả hai
        rồi|đi|nhé|nha|nhá|ạ|luôn|thôi|vậy|thế|lắm|quá|bạn|em|nhiều
    """),
    answers=Phrases("""
        ừ+m?|ờ|vâng|dạ|đúng rồi|đồng ý|chọn|phương án|cả hai|(?:có|không|được)$
    """),
    inquiries=Phrases("""
        (?:\\S+ ){0,20}?(?:là gì|ở đâu|khi nào|nghĩa là sao|phải không|đúng không|chưa)$
    """),
    confirmations=Phrases("""
        (?:chạy|hoạt động|build|test) (?:được|đc|ngon|tốt|ổn|đúng|ok|pass|qua|xanh)(?: hết)? rồi
        (?:hết|không còn) lỗi(?: rồi| nữa)?$
        (?:đã|giờ) (?:chạy|hoạt động) (?:được|tốt|ổn|đúng|ngon)
        ^(?:chạy|ngon) rồi|đúng ý (?:tôi|mình|anh|chị|em)
    """),
    hedges=Phrases("""
        nếu|khi nào|nhưng|chưa|đảm bảo|kiểm tra|xem|để|sao cho|cho đến|không(?! còn)
    """),
    concessions=Phrases("""
        (?:bạn|anh|chị) (?:nói )?(?:hoàn toàn )?đúng|xin lỗi
        (?:tôi|mình|em) (?:đã )?(?:nhầm|sai|hiểu sai|hiểu nhầm|bỏ sót|quên)
    """),
    favoured=Phrases(f"""
        (?:(?:luôn )+{_USE}?|{_USE})(THING){_END}
    """),
    opposed=Phrases(f"""
        (?:đừng (?:có )?|^{_NOT} (?:được |nên )?){_USE}(THING){_END}
        (?:thay vì|chứ {_NOT}(?: phải)?) {_USE}?(THING){_END}
        =đừng (?:có |bao giờ )?(THING){_END}
    """),
)
