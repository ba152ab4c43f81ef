"""What people call their numbers, in the common languages. Case and accents do not matter."""

from typing import NamedTuple


class NumberLabel(NamedTuple):
    kind: str
    digits: range
    """How many such a number has."""
    names: str
    """Patterns, parted by commas. A blank also stands for `_`, `-`, `.` or nothing."""
    reach: int = 4
    """How many words may stand between the name and the number."""


LABELS = (
    NumberLabel(
        "card",
        range(12, 20),
        """cards?, cc, visa, mastercard, amex, tarjeta, cartao, carte, carta, (?:kredit)?karte\\w*,
        карт\\w*, kartu, so the, the tin dung, 卡, カード, 카드""",
    ),
    NumberLabel("card-code", range(3, 5), "cv[vc]2?, csc, security code, cryptogramme, 安全码", 2),
    NumberLabel("card-code", range(3, 5), "cid", 0),
    NumberLabel(
        "bank-account",
        range(6, 31),
        """iban, [a-z]*bank, acct, a/c, account (?:number|num|no|nr), routing (?:number|no), aba,
        bsb, sort code, checking, savings, clabe, cbu, cuenta, conta, compte, rib, conto,
        konto\\w*, blz, rekening\\w*, сч[её]т\\w*, stk, so tai khoan, so tk, ngan hang,
        chuyen khoan, 账号, 帐号, 账户, 帳號, 口座, 계좌""",
    ),
    NumberLabel("bank-account", range(7, 21), "account, routing, tai khoan", 1),
    NumberLabel(
        "national-id",
        range(5, 19),
        """ssn, social (?:security|insurance), national (?:id|insurance|identity), nino, nhs, itin,
        ein, tax (?:id|number|file), taxpayer, tfn, id (?:card|number), identity (?:card|number),
        driver.?s? licen[cs]e, driving licen[cs]e, medicare, passport, passeport, pasaporte,
        passaporte, passaporto, reisepass\\w*, (?:personal)?ausweis\\w*, steuer (?:id\\w*|nummer),
        sozialversicherung\\w*, securite sociale, secu, dni, nif, curp, cedula, rut, cpf, cnpj,
        codice fiscale, bsn, pesel, personnummer, kimlik, nik, ktp, nric, hkid, aadhaa?r,
        паспорт\\w*, снилс, инн, cccd, cmnd, can cuoc, chung minh, ho chieu, ma so thue, mst,
        身份证, 身分證, 身份證, 护照, 護照, マイナンバー, 個人番号, パスポート, 旅券, 免許,
        주민등록, 주민번호, 여권""",
    ),
    NumberLabel(
        "national-id",
        range(4, 19),
        """mrn, medical record, medicaid, health (?:card|insurance), dl, utr, pps, green card,
        (?:patient|member|subscriber|policy|insurance|employee|student|voter) (?:id|number|no),
        (?:licen[cs]e|number) plate, licen[cs]e (?:number|no), frequent flyer""",
        2,
    ),
    NumberLabel("national-id", range(9, 10), "sin, tin, social", 1),
    NumberLabel("national-id", range(4, 5), "ssn", 2),
    NumberLabel(
        "phone",
        range(7, 16),
        """(?:tele|cell)?phone, tel, mobile, whatsapp, fax, hotline, my number, telefon\\w*, movil,
        (?:call|text|reach|ring) (?:me|us), celular, cellulare, portable, handy\\w*, llama\\w*,
        rufnummer, meine nummer, (?:mi|mon|meu|mio) numero, so cua \\w+, 联系, 聯絡, 連絡先,
        appel\\w*, телефон\\w*, тел, (?:по)?звони\\w*, dien thoai, sdt, zalo, lien he, nomor hp,
        no hp, telepon, 电话, 手机, 電話, 手機, 携帯, 전화, 휴대폰, 핸드폰, 연락처, फ़?ोन, मोबाइल,
        هاتف\\w*, جوال\\w*, โทร""",
    ),
    NumberLabel("phone", range(7, 16), "call, cell, dial, contact, sms, goi", 1),
    NumberLabel("phone", range(10, 13), "call, ring, text, contact", 3),
    NumberLabel(
        "one-time-code",
        range(4, 13),
        """[th]?otp, 2fa, mfa, one time (?:code|pass\\w*), two factor, authenticator, passcode,
        (?:verification|verify|security|auth|authentication|confirmation) codes?, m?tan,
        (?:sms|login|access|recovery|backup|door|unlock|alarm|gate|safe|lock\\w*|entry) codes?,
        keypad, combo, combination, codice di \\w+, dogrulama kodu,
        codigo de (?:verifica\\w+|seguridad|seguranca|acces+o|confirma\\w+), kode verifikasi,
        code (?:de (?:verification|securite|confirmation)|secret|confidentiel),
        (?:bestatigungs|sicherheits|verifizierungs|einmal|verificatie)code,
        код\\w* (?:подтвержден\\w+|из смс|доступа), ma xac (?:thuc|nhan|minh), ma bao mat,
        验证码, 驗證碼, 校验码, 动态码, 認証コード, 確認コード, 認証番号, ワンタイム, 인증번호,
        인증코드, ओटीपी, رمز التحقق, ваш код, (?:your|votre|ihr) code(?= is| est| lautet|:)""",
        5,
    ),
    NumberLabel(
        "one-time-code",
        range(6, 7),
        "(?<!error.)(?<!status.)(?<!exit.)code, codigo, codice, kode?, код, ma, コード, 코드",
    ),
    NumberLabel(
        "pin",
        range(4, 13),
        """pin(?! (?:it|the|at|this|that|version)\\b)(?: code)?, puk, nip, geheimzahl,
        ma pin, clave, пин, 暗証番号, ピン, 핀번호, 密码, 密碼, パスワード, 비밀번호, 비번,
        passwor[dt], contrasena, senha, mot de passe, парол\\w+, mat khau""",
    ),
)
