"""Credentials that their vendors mark with a prefix.

Only a least length is asked for, since vendors lengthen their tokens without notice and
a token that was pasted in part is still worth removing.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from agentkit.sdk.redaction import SECRET, Span
from agentkit_redactor_secrets.shapes import long_runs, long_words
from agentkit_redactor_secrets.values import is_random, is_slug

# A token also starts after `\n` in a JSON string, `%3D` in a URL or a colour code.
_GLUED = r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%[0-9A-Fa-f]{2})(?<![\[;\d]\dm)"
_URL_SAFE = "A-Za-z0-9_-"
_DOTTED = ".A-Za-z0-9_-"
_BASE64 = "%+/=A-Za-z0-9_-"
_ALNUM = "A-Za-z0-9"
_UPPER = "A-Z0-9"
_HEX = "0-9a-f"


class Prefixed(NamedTuple):
    """One vendor's tokens: a prefix, then at least `shortest` characters of an alphabet."""

    name: str
    prefixes: tuple[str, ...]
    shortest: int
    alphabet: str
    category: str = SECRET
    certain: bool = True

    def find(self, text: str) -> Iterable[Span]:
        if not (words := long_words(text)):
            return ()
        joined = _joined_words(text)
        present = [p for p in self.prefixes if (joined if p[-1] in "_-." else words).rfind(p) >= 0]
        return [span for prefix in present for span in self._spans(prefix, text)]

    def _spans(self, prefix: str, text: str) -> Iterable[Span]:
        start = re.escape(prefix)
        body = f"[{self.alphabet}]{{{self.shortest},}}"
        token = re.compile(rf"{start}(?<!{_GLUED}{start})({body})")
        runs = ((run, places) for run, places in long_runs(text).items() if prefix in run)
        stretches = ((place, place + len(run)) for run, places in runs for place in places)
        for match in (match for stretch in stretches for match in token.finditer(text, *stretch)):
            # A prefix of letters alone also begins words: ASIAPACIFIC, AIzaSomething.
            if not is_slug(match[1]) and (not prefix.isalpha() or _is_no_word(match[1])):
                yield match.start(), match.start() + len(match[0].rstrip("."))


@lru_cache(maxsize=1)
def _joined_words(text: str) -> str:
    """The long runs that could hold most prefixes. Base64, which is the bulk of them, cannot."""
    return " ".join(run for run in long_runs(text) if "_" in run or "-" in run or "." in run)


def _is_no_word(body: str) -> bool:
    return not body.isalpha() or is_random(body)


def _rule(name: str, prefixes: str, shortest: int, alphabet: str = _URL_SAFE) -> Prefixed:
    return Prefixed(name, tuple(prefixes.split()), shortest, alphabet)


RULES = (
    # Clouds and hosting
    _rule("aws-access-key", "AKIA ASIA ABIA ACCA", 16, _UPPER),
    _rule("aws-bedrock-key", "ABSK bedrock-api-key-", 40, _BASE64),
    _rule("aws-session-token", "IQoJb3JpZ2lu FwoGZXIvYXdz FQoGZXIvYXdz", 40, _BASE64),
    _rule("alibaba-access-key", "LTAI", 12, _ALNUM),
    _rule("cloudflare-token", "cfk_ cfut_ cfat_", 30),
    _rule("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", 30),
    _rule("fly-token", "fo1_ fm1r_ fm1a_ fm2_", 30, _BASE64),
    _rule("google-api-key", "AIza", 30),
    _rule("google-oauth-secret", "GOCSPX-", 20),
    _rule("google-oauth-token", "ya29. 1//0", 30, _DOTTED),
    _rule("heroku-key", "HRKU-", 30),
    _rule("netlify-token", "nfp_ nfc_ nfo_ nfu_ nfb_", 30),
    _rule("openshift-token", "sha256~", 40),
    _rule("render-key", "rnd_", 24, _ALNUM),
    _rule("tailscale-key", "tskey-", 20),
    _rule("tencent-secret-id", "AKID", 32, _ALNUM),
    _rule("vercel-token", "vcp_ vci_ vca_ vcr_ vck_ vercel_blob_rw_", 24),
    _rule("yandex-key", "AQVN", 35),
    # Source hosting, builds and infrastructure
    _rule("atlassian-token", "ATATT ATCTT", 40, _BASE64),
    _rule("bitbucket-token", "ATBB BBDC-", 24, _BASE64),
    _rule("buildkite-token", "bkua_ bkct_", 30),
    _rule("circleci-token", "CCIPAT_ CCIPRJ_", 30),
    _rule("doppler-token", "dp.pt. dp.st. dp.ct. dp.sa. dp.scim. dp.audit.", 30, _DOTTED),
    _rule("github-token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 20, _DOTTED),
    _rule("gitlab-token", "glpat- gloas- gldt- glrt- glcbt- glptt- glft- glagent-", 20, _DOTTED),
    _rule("gitlab-service-token", "glffct- glimt- glsoat- GR1348941", 20),
    _rule("onepassword-token", "ops_eyJ", 40, _BASE64),
    _rule("pulumi-token", "pul-", 40, _HEX),
    _rule("sonar-token", "squ_ sqp_ sqa_", 40, _HEX),
    _rule("sourcegraph-token", "sgp_", 40),
    _rule("vault-token", "hvs. hvb. hvr.", 24),
    # Package indexes
    _rule("artifactory-token", "AKCp cmVmdGtu", 50, _ALNUM),
    _rule("clojars-token", "CLOJARS_", 40, _ALNUM),
    _rule("crates-token", "cio", 32, _ALNUM),
    _rule("docker-token", "dckr_pat_ dckr_oat_", 20),
    _rule("npm-token", "npm_", 30, _ALNUM),
    _rule("nuget-key", "oy2", 43, _ALNUM),
    _rule("pypi-token", "pypi-", 40),
    _rule("rubygems-key", "rubygems_", 40, _HEX),
    # AI vendors
    _rule("anthropic-key", "sk-ant-", 16),
    _rule("cerebras-key", "csk-", 40),
    _rule("elevenlabs-key", "sk_", 32, _ALNUM),
    _rule("firecrawl-key", "fc-", 32, _HEX),
    _rule("fireworks-key", "fw_", 22, _ALNUM),
    _rule("groq-key", "gsk_", 30),
    _rule("huggingface-token", "hf_ api_org_", 30, _ALNUM),
    _rule("langsmith-key", "lsv2_pt_ lsv2_sk_", 30),
    _rule("nvidia-key", "nvapi-", 40),
    _rule("openai-style-key", "sk-", 20),
    _rule("perplexity-key", "pplx-", 40),
    _rule("pinecone-key", "pcsk_", 40),
    _rule("replicate-token", "r8_", 30),
    _rule("tavily-key", "tvly-", 24),
    _rule("xai-key", "xai-", 40),
    # Chat, mail and work tools
    _rule("brevo-key", "xkeysib- xsmtpsib-", 40),
    _rule("dropbox-token", "sl.", 100, _DOTTED),
    _rule("facebook-token", "EAA", 60, _ALNUM),
    _rule("figma-token", "figd_ figu_", 30),
    _rule("hubspot-token", "pat-na1- pat-na2- pat-eu1-", 30),
    _rule("linear-key", "lin_api_ lin_oauth_", 30),
    _rule("mailgun-key", "key-", 32, _ALNUM),
    _rule("notion-token", "ntn_ secret_", 40, _ALNUM),
    _rule("postman-key", "PMAK-", 40),
    _rule("sendgrid-key", "SG.", 40, _DOTTED),
    _rule("slack-token", "xoxa- xoxb- xoxc- xoxe- xoxe. xoxp- xoxr- xoxs- xapp-", 12, _DOTTED),
    _rule("slack-cookie", "xoxd-", 30, _BASE64),
    _rule("twilio-key", "SK", 32, _HEX),
    _rule("typeform-token", "tfp_", 40),
    # Payments and shops
    _rule("braintree-token", "access_token$production$ access_token$sandbox$", 30, "$" + _ALNUM),
    _rule("easypost-key", "EZAK EZTK", 50, _ALNUM),
    _rule("flutterwave-key", "FLWSECK- FLWSECK_TEST-", 12),
    _rule("paddle-key", "pdl_live_apikey_ pdl_sdbx_apikey_", 30),
    _rule("plaid-token", "access-production- access-development- access-sandbox-", 36),
    _rule("razorpay-key", "rzp_live_ rzp_test_", 14, _ALNUM),
    _rule("shippo-token", "shippo_live_ shippo_test_", 30),
    _rule("shopify-token", "shpat_ shpca_ shppa_ shpss_", 30),
    _rule("square-token", "sq0atp- sq0csp- EAAA", 20),
    _rule("stripe-key", "sk_live_ sk_test_ sk_prod_ rk_live_ rk_test_", 10),
    _rule("webhook-secret", "whsec_", 20, _BASE64),
    # Data and monitoring
    _rule("aiven-password", "AVNS_", 16),
    _rule("age-key", "AGE-SECRET-KEY-1", 40, _UPPER),
    _rule("databricks-token", "dapi", 32, _HEX + "-"),
    _rule("dynatrace-token", "dt0c01. dt0s01. dt0s02. dt0s16.", 40, _DOTTED),
    _rule("grafana-token", "glc_ glsa_ eyJrIjoi", 30, _BASE64),
    _rule("mapbox-token", "sk.eyJ tk.eyJ", 30, _DOTTED),
    _rule("neon-key", "napi_", 32, _ALNUM),
    _rule("neon-password", "npg_", 12, _ALNUM),
    _rule("new-relic-key", "NRAK- NRII- NRIQ- NRAA-", 24),
    _rule("planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", 30, "=" + _DOTTED),
    _rule("posthog-key", "phx_", 30),
    _rule("prefect-key", "pnu_ pnb_", 30),
    _rule("sentry-token", "sntrys_ sntryu_", 30, _BASE64),
    _rule("supabase-key", "sbp_ sb_secret_", 24),
)
