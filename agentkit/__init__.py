"""Route requests to Agent Skills, improve Skills, and compare decisions in shadow.

These names are the Python API. Each is imported when it is first used, because this module runs
before every prompt.
"""

from agentkit.core import __version__, exported, exports

TYPE_CHECKING = False  # importing `typing` would slow every prompt
if TYPE_CHECKING:
    from agentkit.core.asking import HostClient
    from agentkit.core.catalog.catalog import load_catalog
    from agentkit.core.catalog.frontmatter import parse_skill
    from agentkit.core.catalog.listing import read_last_uses, read_listing
    from agentkit.core.catalog.permissions import is_script, permissions_of
    from agentkit.core.catalog.tree import File
    from agentkit.core.config.consent import DEFAULT_CONSUMERS, learning_policy
    from agentkit.core.config.projects import (
        add_project,
        find_project,
        list_projects,
        remove_project,
    )
    from agentkit.core.config.switches import list_switches
    from agentkit.core.files import agentkit_home
    from agentkit.core.hosts import find_host, list_hosts
    from agentkit.core.plugins import list_plugins
    from agentkit.core.redaction import Redactor, load_redactor
    from agentkit.core.routing.cases import Case, read_cases
    from agentkit.core.routing.examples import Example, change_examples, read_examples
    from agentkit.core.routing.router import Router
    from agentkit.core.routing.scoring import Route
    from agentkit.features.config.preferences import set_preference, unset_preference
    from agentkit.features.config.resolving import resolve_preferences
    from agentkit.features.config.status import config_status
    from agentkit.features.config.validation import validate_config
    from agentkit.features.devkit.scaffold import new_plugin
    from agentkit.features.directory.discovery import discover
    from agentkit.features.directory.install import inspect_skill, install_skill
    from agentkit.features.disable.switching import disable_skills, enable_skills
    from agentkit.features.doctor.calls import names_called
    from agentkit.features.doctor.case_formats import find_cases
    from agentkit.features.doctor.changes import readable, review
    from agentkit.features.doctor.diagnosis import diagnose
    from agentkit.features.doctor.grants import permission_delta
    from agentkit.features.doctor.hazards import Hazard, find_hazards, vet_skill
    from agentkit.features.doctor.instructions import suspect_passages
    from agentkit.features.doctor.problems import Problem, SkillFile
    from agentkit.features.doctor.survey import Survey, diagnose_folder, scan_folder
    from agentkit.features.doctor.triggering import compare_triggers
    from agentkit.features.hook.muting import mute_skill
    from agentkit.features.hook.reminders import Reminder
    from agentkit.features.hook.settings import hook_status, install_hook, uninstall_hook
    from agentkit.features.improve.apply import apply_candidate
    from agentkit.features.improve.base import Base, resolve_base
    from agentkit.features.improve.candidates import (
        discard_candidate,
        get_candidate,
        list_candidates,
    )
    from agentkit.features.improve.drafts import start_draft
    from agentkit.features.improve.improve import Improvement, improve_skill
    from agentkit.features.improve.kept_drafts import KeptDraft, keep_draft
    from agentkit.features.improve.kit_install import apply_kit
    from agentkit.features.improve.kit_status import kit_status
    from agentkit.features.improve.overview import list_sessions
    from agentkit.features.improve.plans import Plan
    from agentkit.features.improve.proposals import (
        evaluate_candidate,
        propose_change,
        propose_skill,
    )
    from agentkit.features.improve.records import Candidate
    from agentkit.features.improve.review import review_candidate
    from agentkit.features.improve.rollback import roll_back
    from agentkit.features.route.explanation import explain_route
    from agentkit.features.route.measure import Measurement, Trial, load_cases, measure_routing
    from agentkit.features.sessions.episode import Counts, Episode, Moment, PastSession
    from agentkit.features.sessions.episodes import Episodes, read_episodes
    from agentkit.features.sessions.failures import FailureGroup
    from agentkit.features.sessions.history import Prompt, read_history, read_prompts, read_session
    from agentkit.features.sessions.steps import Step
    from agentkit.features.shadow.batch import run_batch, validate_batch
    from agentkit.features.shadow.comparison import compare, show_request
    from agentkit.features.shadow.entries import read_batch
    from agentkit.features.shadow.inquiry import validate
    from agentkit.features.shadow.observer import Shadow
    from agentkit.features.shadow.report import build_report
    from agentkit.features.shadow.request import parse_request, read_request
    from agentkit.features.shadow.statistics import Tally, agreement_interval
    from agentkit.sdk.errors import AkError
    from agentkit.testing.conformance import check_plugins
else:
    __getattr__ = exports(__name__)

    def __dir__() -> list[str]:
        return ["__version__", *exported(__name__)]
