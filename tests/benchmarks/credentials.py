"""Made-up credentials in their vendors' formats, set in the places where they leak.

A format is literal text with `<alphabet:length>` for each random part.
"""

import base64
import json
import re
import string
from typing import NamedTuple
from urllib.parse import quote

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "alnum": ALNUM,
    "letters": string.ascii_letters,
    "lower": string.ascii_lowercase + string.digits,
    "upper": string.ascii_uppercase + string.digits,
    "base32": string.ascii_uppercase + "234567",
    "base64": ALNUM + "+/",
    "url": ALNUM + "-_",
    "hex": "0123456789abcdef",
    "digits": string.digits,
    "any": ALNUM + "!#$%*+-.=?@^_~",
}
UUID = "<hex:8>-<hex:4>-4<hex:3>-a<hex:3>-<hex:12>"
DASHES = "-" * 5

MARKED = {
    "age": "AGE-SECRET-KEY-1<upper:58>",
    "airtable": "pat<alnum:14>.<hex:64>",
    "alibaba": "LTAI<alnum:20>",
    "anthropic": "sk-ant-api03-<url:93>AA",
    "artifactory": "AKCp<alnum:69>",
    "atlassian": "ATATT3xFfGF0<url:171>=<upper:8>",
    "aws": "AKIA<base32:16>",
    "aws temporary": "ASIA<base32:16>",
    "azure client": "<alnum:3>8Q~<url:34>",
    "bedrock": "ABSK<base64:127>=",
    "brevo": "xkeysib-<hex:64>-<alnum:16>",
    "buildkite": "bkua_<hex:40>",
    "clojars": "CLOJARS_<hex:60>",
    "cloudflare": "cfut_<alnum:40><hex:8>",
    "crates": "cio<alnum:32>",
    "databricks": "dapi<hex:32>",
    "digitalocean": "dop_v1_<hex:64>",
    "discord": "MT<alnum:24>.<url:6>.<url:38>",
    "docker": "dckr_pat_<url:27>",
    "doppler": "dp.pt.<alnum:43>",
    "dynatrace": "dt0c01.<base32:24>.<base32:64>",
    "figma": "figd_<url:40>",
    "flutterwave": "FLWSECK_TEST-<hex:32>-X",
    "fly": "fo1_<url:43>",
    "github": "ghp_<alnum:36>",
    "github app": "ghs_<alnum:36>",
    "github fine-grained": "github_pat_<alnum:22>_<alnum:59>",
    "gitlab": "glpat-<url:20>",
    "gitlab runner": "glrt-<url:20>",
    "google": "AIza<url:35>",
    "google client": "GOCSPX-<url:28>",
    "google oauth": "ya29.<url:120>",
    "grafana": "glsa_<alnum:32>_<hex:8>",
    "groq": "gsk_<alnum:52>",
    "heroku": "HRKU-AA<url:58>",
    "hubspot": f"pat-na1-{UUID}",
    "huggingface": "hf_<letters:34>",
    "jwt": base64.b64encode(b'{"alg":"HS256","typ":"JWT"}').decode() + ".eyJ<url:60>.<url:43>",
    "langsmith": "lsv2_pt_<hex:32>_<hex:10>",
    "linear": "lin_api_<alnum:40>",
    "mailchimp": "<hex:32>-us14",
    "mailgun": "key-<hex:32>",
    "netlify": "nfp_<alnum:36>",
    "new relic": "NRAK-<upper:27>",
    "notion": "ntn_<digits:11><alnum:35>",
    "npm": "npm_<alnum:36>",
    "nuget": "oy2<lower:43>",
    "openai": "sk-<alnum:20>T3BlbkFJ<alnum:20>",
    "openai project": "sk-proj-<url:74>T3BlbkFJ<url:74>",
    "openrouter": "sk-or-v1-<hex:64>",
    "perplexity": "pplx-<alnum:48>",
    "planetscale": "pscale_pw_<url:43>",
    "postman": "PMAK-<hex:24>-<hex:34>",
    "private key": f"{DASHES}BEGIN PRIVATE KEY{DASHES}\n"
    + "<base64:64>\n" * 4
    + f"<base64:22>==\n{DASHES}END PRIVATE KEY{DASHES}",
    "pulumi": "pul-<hex:40>",
    "pypi": "pypi-AgEIcHlwaS5vcmc<url:140>",
    "replicate": "r8_<alnum:37>",
    "rubygems": "rubygems_<hex:48>",
    "sendgrid": "SG.<url:22>.<url:43>",
    "sentry": "sntryu_<hex:64>",
    "shopify": "shpat_<hex:32>",
    "slack bot": "xoxb-<digits:12>-<digits:13>-<alnum:24>",
    "slack user": "xoxp-<digits:12>-<digits:12>-<digits:13>-<hex:32>",
    "slack webhook": "https://hooks.slack.com/services/T<upper:10>/B<upper:10>/<alnum:24>",
    "square": "sq0atp-<url:22>",
    "stripe": "sk_live_<alnum:99>",
    "stripe restricted": "rk_live_<alnum:24>",
    "stripe webhook": "whsec_<alnum:32>",
    "supabase": "sbp_<hex:40>",
    "tailscale": "tskey-auth-<alnum:12>CNTRL-<alnum:32>",
    "telegram": "<digits:10>:AA<url:33>",
    "terraform": "<alnum:14>.atlasv1.<alnum:67>",
    "twilio": "SK<hex:32>",
    "vault": "hvs.<url:95>",
    "xai": "xai-<alnum:80>",
}
# Nothing marks these, so only their randomness or a label can give them away.
UNMARKED = {
    "aws secret": "<base64:40>",
    "azure storage": "<base64:86>==",
    "cloudflare legacy": "<url:40>",
    "cohere": "<alnum:40>",
    "datadog": "<hex:32>",
    "mistral": "<alnum:32>",
    "okta": "00<url:40>",
    "vercel legacy": "<alnum:24>",
    "zendesk": "<alnum:40>",
}
TOKEN_SETTINGS = {
    "prose": ["I tried {} and got a 401.", "here it is: {}", "Use the key `{}`, please", "({})"],
    "json": ['{{"api_key": "{}"}}', '{{"args":["--go","{}"]}}', '{{"log": "sent\\n{}\\nok"}}'],
    "shell": ["export API_TOKEN={}", "curl -H 'Authorization: Bearer {}' $URL", "./run.sh '{}'"],
    "url": ["https://a.test/v1?key={}&n=1", "https://ci:{}@a.test/x.git", "https://a.test/{}/x"],
}
PASSWORDS = {"generated password": "<any:16>", "short password": "<alnum:10>", "uuid": UUID}
PASSWORD_SETTINGS = {
    "prose": ["log in with password: {} and look", "The password for staging is {}."],
    "json": ['{{"user": "ci", "password": "{}"}}', '{{"client_secret":"{}"}}'],
    "shell": ["PGPASSWORD='{}' psql", "mysql -u root -p'{}' shop", "curl -u 'ci:{}' $URL"],
    "url": ["postgres://app:{}@db.test:5432/shop", "https://a.test/in?user=ci&password={}"],
}
ESCAPES = {"json": lambda text: json.dumps(text)[1:-1], "url": lambda text: quote(text, ":")}


class Sample(NamedTuple):
    group: str
    family: str
    text: str
    secret: str
    """The credential as the text spells it."""
    random_parts: list[str]

    def survives_in(self, text):
        """Whether eight characters in a row of any random part are still there."""
        return any(
            part[at : at + 8] in text for part in self.random_parts for at in range(len(part) - 7)
        )


def samples(rng, repeats):
    groups = [
        ("marked", MARKED, TOKEN_SETTINGS),
        ("unmarked", UNMARKED, TOKEN_SETTINGS),
        ("passwords", PASSWORDS, PASSWORD_SETTINGS),
    ]
    for group, formats, settings in groups:
        for family, form in formats.items():
            for kind, templates in settings.items():
                escape = ESCAPES.get(kind, str)
                for template in templates * repeats:
                    secret, parts = _generate(form, rng)
                    text = template.format(escape(secret))
                    yield Sample(group, family, text, escape(secret), list(map(escape, parts)))


def _generate(form, rng):
    parts = []

    def fill(match):
        parts.append("".join(rng.choices(ALPHABETS[match[1]], k=int(match[2]))))
        return parts[-1]

    return re.sub(r"<(\w+):(\d+)>", fill, form), parts
