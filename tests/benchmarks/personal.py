"""Personal numbers and typed credentials that redaction misses, and its cost on a large file."""

import re
from functools import partial
from pathlib import Path

from agentkit import load_redactor
from tests.benchmarks import harness

# Model-written, after the rules. «This» must go, and ⏎ ends a line.
NUMBERS = """
pay with «5200 8282 8282 8210», expiry 08/30, security code «271»
my debit card is «4000056655665556»
JCB «3566-0020-2036-0505» was declined
{"pan":"«6011000990139424»","cvc":"«887»"}
la tarjeta «4000 0012 4000 0000» caduca pronto
カード番号は«3530111333300000»です
refund to «BE68 5390 0754 7034» please
Bitte an «AT611904300234573201» überweisen
IBAN «CH93 0076 2011 6238 5295 7»
bank acct no. «55779911», BSB «062-000»
checking «9876543210» at the credit union
CLABE «032180000118359719»
số TK «0451000298765» tại ACB
입금 계좌 국민 «123456-01-987654»
the employee's SSN is «457-55-5462»
last four of my SSN: «5462»
national insurance «JG 10 37 59 A»
NIE «Y2345678Z»
Steuer-ID: «86 095 742 719»
PESEL «44051401359»
身份证号是«440524188001010014»
CMND: «024567891»
her passport is «E12345678», issued in 2019
ИНН «500100732259»
reach me at «(202) 555-0147» after six
WhatsApp «+55 21 99876-5432»
office: «+61 2 9374 4000»
his mobile's «0412 345 678»
«212-555-0188» is the front desk
Tel. «089 / 123 456 78»
chiamami al «347 123 4567»
liên hệ «0987 654 321» nhé
電話は«03-1234-5678»まで
мой номер «+79161234567»
customer,mobile⏎An,«9876501234»
the OTP I received was «882041»
your login code: «5521-0937»
«204817» is your Acme code
authenticator shows «115 902»
el código que me llegó es «730215»
短信验证码：«662910»
mã OTP «71 42 90»
SIM PIN «0000», PUK «81726354»
the door keypad is «7391»
set my PIN to «2580»
mon code PIN est «9173»
"""
CREDENTIALS = """
the Gmail app password I made is «wxyz qrst mnpk hjdf»
app pw: «Ab3d Ef6h Ij9l Mn2p Qr5t Uv8x»
sign into the portal as jdoe with «Autumn#2025»
log on as svc_backup using «B4ckup!now»
the admin login is root / «toor1234»
user maria, pass «Gatito99»
use «Welcome1!» to log in
basic auth is stage:«s3cret-stage»
it asks for a password, type «Orange$Tree7»
my passphrase is «purple monkey dishwasher lamp»
mnemonic: «gravity machine north sort system female filter attitude volume fold club stay»
entra como admin con la clave «Madrid2024$»
войди как admin с паролем «Zima2025!»
adminで«Sakura#2024»を使ってログインして
wachtwoord is «Tulp2024»
amqp://guest:«gu@est/99#x»@mq:5672/v
mongodb://app:«Sp@ce?Cadet/1»@a:27017,b:27017/db
https://ci:«t0k/en@x»@git.test/repo
Name,Email,Password⏎An,a@b.test,«tulips»⏎Bo,b@b.test,«Winter 2020»
host;user;passwd⏎db1;root;«toor»
| Env | Login | Password |⏎|---|---|---|⏎| prod | ops | «correcthorse» |
url,username,password,totp⏎a.test,an,«plainword»,
Benutzer\tKennwort⏎an\t«geheim»
accounts:⏎an «Spring2025!»⏎bo «Spring2026!»
"""


def survives(case, redact):
    """Whether any piece of a marked value is left."""
    case = case.replace("⏎", "\n")
    left = re.sub(r"\[redacted-\w+\]", " ", redact(re.sub("[«»]", "", case)).text)
    around = re.sub("«.*?»", " ", case)
    pieces = re.findall(r"\w{2,}", " ".join(re.findall("«(.*?)»", case)))
    return any(left.count(piece) > around.count(piece) for piece in pieces)


def transcripts(data, size=15_000_000):
    """The real transcripts, begun again until the file has this size."""
    once = b"".join(path.read_bytes() for path in sorted(data.glob("transcripts/*.jsonl")))
    text = once * (size // len(once) + 1)
    return text[: text.rfind(b"\n", 0, size) + 1]


def main():
    parser = harness.parser(__doc__)
    parser.add_argument("--beside", type=Path, help="another release's `ak`, to time as well")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    redact = load_redactor().redact
    rows = []
    for name, text in {"Personal numbers": NUMBERS, "Typed credentials": CREDENTIALS}.items():
        cases = text.strip().split("\n")
        rows.append([name, len(cases), sum(not survives(case, redact) for case in cases)])
    harness.print_table(["Kind", "Cases", "Removed"], rows)

    with harness.scratch() as ak:
        file = ak.write("transcripts.jsonl", transcripts(options.data))
        commands = {"ak": ak.command} | ({"beside": [options.beside]} if options.beside else {})
        commands = {name: [*command, "redact", file] for name, command in commands.items()}
        runs = {name: partial(harness.time_once, run, ak) for name, run in commands.items()}
        timings = harness.side_by_side(runs, options.rounds)
        rows = [[name, f"{timing.cpu_seconds:.1f}"] for name, timing in timings.items()]
        harness.print_table(["15 MB of transcripts", "CPU seconds"], rows)
        print(f"ak's peak memory: {harness.peak_megabytes(commands['ak'], ak):.0f} MB")


if __name__ == "__main__":
    main()
