import unicodedata

import pytest

from agentkit import load_redactor
from agentkit.sdk.redaction import NUMBER

REDACTOR = load_redactor(NUMBER)
MARK = "[redacted-number]"
VISA = "4111" + " 1111" * 3


@pytest.mark.parametrize(
    "number",
    [
        *(VISA, VISA.replace(" ", ""), VISA.replace(" ", "-"), VISA.replace(" ", "\xa0")),
        *(
            f"{VISA} 04/29 737",
            "3782 822463 10005",
            "5555555555554444",
            "４１１１１１１１１１１１１１１１",
        ),
        *("DE89 3704 0044 0532 0130 00", "GB29NWBK60161331926819", "gb29 nwbk 6016 1331 9268 19"),
        "BE68 5390 0754 7034",
        "089 / 123 456 78",
        "FR14 2004 1010 0505 0001 3M02 606",
        *("123-45-6789", "046-454-286", "AB 12 34 56 C", "2 55 08 14 168 025 38", "12345678Z"),
        *("X1234567L", "RSSMRA85T10A562S", "811218-9876", "529.982.247-25", "HEGG560427MVZRRL04"),
        *("11010519491231002X", "1234 5678 9018", "2341 2341 2346", "900101-1234567", "ABCPE1234F"),
        *("+1 415 555 0132", "+14155550132", "+44 (0)20 7946 0958", "+84 91 234 5678"),
        *("(415) 555-0132", "415.555.0132", "1-800-555-0199", "020 7946 0958", "06 12 34 56 78"),
        *("0912345678", "090-1234-5678", "138 0013 8000", "(11) 91234-5678", "8 (912) 345-67-89"),
    ],
)
def test_a_number_of_a_known_form_goes_whole_and_refuses_nothing(number):
    for template in ("{}", "it was {}, I think.", '{{"a":"x\\n{}"}}', "这是{}谢谢"):
        assert REDACTOR.redact(template.format(number)).text == template.format(MARK)
    assert not REDACTOR.leaks(number)


@pytest.mark.parametrize(
    ("template", "number"),
    [
        ("cvv {}", "123"),
        ("cvv {} 12/27", "123"),
        ("my card number is {}", "4111 1111 1111 1112"),
        ("SSN: {}", "123456789"),
        ('{{"phoneNumber": {}}}', "4155550132"),
        ("call me on {} tomorrow", "555 0132"),
        ("routing number {}", "021000021"),
        ("Sort code {}", "20-00-00"),
        ("passport no. {}", "C01X00T47"),
        ("the PIN for my card is {}.", "4821"),
        ("set my PIN to {}", "2580"),
        ("refund to {} please", "BE68 5390 0754 7034"),
        ("Staff,\nname,phone\n\nan,{}", "4155550132.0"),
        ("PIN={}", "1987"),
        ("{} is your verification code", "G-493817"),
        ("the code is {}", "493 817"),
        ("mã OTP là {}", "493817"),
        (unicodedata.normalize("NFD", "số tài khoản của tôi là {}"), "19034567890123"),
        ("so CCCD {}", "079203001234"),
        ("您的验证码是{}，请勿泄露", "493817"),
        ("手机号{}", "13800138000"),
        ("暗証番号は{}です", "4821"),
        ("계좌번호는 {}입니다", "110-123-456789"),
        ("mi código de verificación es {}", "49381"),
        ("Meine Kontonummer lautet {}", "532013000"),
        ("номер паспорта {}", "4509 123456"),
        ("name,phone,age\nan,{},41\n", "4155550132"),
        ("| Name | SSN |\n|---|---|\n| An | {} |", "123456789"),
    ],
)
def test_a_name_gives_away_a_number(template, number):
    assert REDACTOR.redact(template.format(number)).text == template.format(MARK)


def test_each_number_of_a_list_goes():
    text = "backup codes:\n1234 5678\n- 2345 6789, 3456 7890 and 4567 8901"
    assert not any(map(str.isdigit, REDACTOR.redact(text).text))
    assert REDACTOR.redact(f"card {VISA} cvv 123").text == f"card {MARK} cvv {MARK}"


@pytest.mark.parametrize(
    "text",
    [
        "order 4111 1111 1111 1112, DE00 3704 0044 0532 0130 00, 529.982.247-26 and 12345678A",
        "at 2026-01-15 10:30:45 +0700, or 15.01.2026 10:30, or 1767225600000",
        "pin numpy to 1.26.4; pin it to 2024; GPIO pin 13; status code 404, exit code 137",
        "run 19283746501 of PR #12345 took 1234567 ms; the call used 2000000 tokens",
        "123e4567-e89b-12d3-a456-426614174000 and 00000000-0000-4000-8000-000000000000",
        "3.141592653589793, 1,234,567.89, 1920x1080, 192.168.100.200, ISBN 978-0-306-40615-7",
        "the phone layout breaks at 1024 by 768; add 2FA in 2026",
        "error code 500123",
        "id,total\n1234567,7654321\n",
    ],
)
def test_other_numbers_stay(text):
    assert REDACTOR.redact(text).text == text
