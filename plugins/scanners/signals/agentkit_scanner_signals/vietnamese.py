"""Vietnamese, typed with or without diacritics.

Bare `dung` may be đừng (don't), dừng (stop), dùng (use) or đúng (right), so such words count
alone only with their diacritics (`=`), and otherwise in phrases that leave no doubt.
"""

from .language import Language
from .phrases import Phrases, vocabulary

_CLASSES = {
    "OPENER": "ok oke ừ ờ à ủa ơ ê nhưng mà thôi vậy =thế và",
    "NOT": "không ko k hông chẳng chả",
    "YOU": "bạn em mày cậu",
    "I": "tôi mình tao anh chị tớ em",
    "USE": "dùng xài dụng",
    "ACT": "có dùng sửa xóa xoá làm thêm chạy đổi tự viết tạo đụng commit push bao",
    "FAULT": "lỗi sai hỏng hư fail crash treo thiếu nhầm mất",
    "POOR": "dài ngắn chậm xấu rối rườm phức khó nhiều thừa",
}

MARKERS = vocabulary(
    """
    không ko được đc rồi chưa này nhé nha nhưng của phải bạn tôi mình giúp sao sai lại vẫn lỗi quá
    đừng đúng dùng dừng khoan thôi ừ vâng dạ đi tiếp cảm cám chuẩn ngon luôn thay xin hoàn thiếu hơn
    bị
    """,
    {},
)
"""Vietnamese phrases are tried only on a message that holds one of these."""

_SIGNS = """
    # Refusing, stopping and undoing
    +4 ^NOT $
    +5 ^NOT phải|được|đúng|cần|dùng|nên|làm|thấy / ^sai|nhầm|khoan / ^chưa được
    +5 =đừng / ^=dừng / ^đừng ACT / dừng lại / làm|viết|sửa|trả|đổi lại / hoàn tác / như cũ
    # Blaming and restating
    +5 YOU [lại|đã|vừa|đang] quên|chưa / YOU [lại|đã|vừa] bỏ sót / hiểu|làm sai|nhầm|hỏng
    +5 YOU đang làm gì / ai bảo|cho|kêu / lẽ|đáng ra / đáng lẽ / ý [của] I là|NOT
    +5 I [đã|có|vừa] bảo|nói|dặn là|rồi|YOU|đừng|dùng|phải|đâu|NOT
    +5 I NOT muốn|bảo|thích|cần|nói|thấy
    # Challenging and contradicting
    +5 sao [YOU] lại|NOT|chưa|vẫn|tự / tại|vì sao YOU / chắc NOT|chưa $ / đâu có|phải
    +5 NOT|chưa đúng|ổn|hợp / NOT|chưa chính xác / NOT phải vậy|thế|ý|cái|như / chứ NOT / mới đúng
    +4 I tưởng / phải là|dùng
    +2 ^tại|vì sao / ^sao / ^nhưng|ủa|ơ|hả / ^thật|thực ra / chứ|mà|cơ|đâu $ / nên là|dùng
    # Reporting that it does not work
    +5 FAULT [*] rồi|hết|nữa / vẫn [còn|đang] [bị|báo] FAULT|chưa|NOT|thế|vậy / bị sai|nhầm|hỏng
    +5 NOT|chưa hoạt động / NOT|chưa chạy|build được|đc / chạy|build NOT|chưa được|đc
    +3 bị|còn|báo FAULT|trùng|thừa / NOT hiện|chạy|thấy
    +2 vẫn
    # Disliking and replacing
    +5 POOR [*] quá / quá POOR
    +4 thay vì / thay vào đó / ngắn|gọn|giản|rõ|dài hơn|lại / NOT cần
    +2 ^bỏ|giữ|chỉ|đổi / thôi $
"""

VIETNAMESE = Language(
    signs=Phrases(_SIGNS, _CLASSES),
    complaints=Phrases("+4 sửa [lại] skill / skill * [bị|đang] FAULT", _CLASSES),
    reassurances=Phrases(
        """
        NOT sao [đâu] / NOT [có] vấn đề / NOT có gì / NOT [còn|bị] lỗi / hết lỗi / đừng quên|lo
        sửa|fix [được|xong] lỗi / NOT [,] cảm|cám ơn / NOT [,] vậy|thế [là] được|ổn|đủ
        I nhầm|sai / đúng|phải|được NOT $
        """,
        _CLASSES,
    ),
    frames=Phrases("nếu / khi / đảm bảo / kiểm tra / ^thêm|tạo / ^viết hàm|test", _CLASSES),
    answers=Phrases(
        "ừ|ừm|ờ|vâng|dạ|chọn / đúng rồi / đồng ý / phương án / cả hai / có|không|được $", _CLASSES
    ),
    inquiries=Phrases("tại|vì sao", _CLASSES),
    question_tags=Phrases(
        "là|làm gì|sao $ / ở đâu $ / khi nào $ / phải|đúng NOT $ / chưa $", _CLASSES
    ),
    confirmations=Phrases(
        """
        chạy|động|build|test được|đc|ngon|tốt|ổn|đúng|ok|pass|qua|xanh [hết] rồi
        hết lỗi [rồi|nữa] $ / không còn lỗi [rồi|nữa] $ / ^chạy|ngon rồi / đúng ý I
        đã|giờ [hoạt] chạy|động được|tốt|ổn|đúng|ngon
        """,
        _CLASSES,
    ),
    hedges=Phrases(
        "nếu|nhưng|chưa|xem|để|không / khi nào / đảm bảo / kiểm tra / sao cho / cho đến", _CLASSES
    ),
    concessions=Phrases(
        "bạn|anh|chị [nói] [hoàn] [toàn] đúng / xin lỗi / I [đã] [hiểu|bỏ] nhầm|sai|sót|quên",
        _CLASSES,
    ),
    claims=Phrases("xong / đã sửa|thêm|tạo|xóa|xoá|đổi|cập / hoàn thành|tất", _CLASSES),
    favoured=Phrases("[luôn] [luôn] [sử] USE / luôn [luôn]", _CLASSES),
    opposed=Phrases(
        """
        đừng [có] [sử] USE / ^NOT [được|nên] [sử] USE / =đừng [có] / =đừng bao giờ
        thay vì [sử] [USE] / chứ NOT [phải] [sử] [USE]
        """,
        _CLASSES,
    ),
    closers=vocabulary("thay chứ đi nhé nha mà cho mới nữa đâu", {}),
    courtesies=vocabulary(
        """
        ừ ừm ờ uh vâng dạ có được đc oke đồng ý đúng chuẩn tốt hay ổn tuyệt vời xong không cảm cám
        ơn xin chào tiếp tục cứ làm triển chọn phương án cách cả hai rồi đi nhé nha nhá ạ luôn thôi
        vậy thế lắm quá bạn em nhiều sao đâu
        """,
        {},
    ),
)
