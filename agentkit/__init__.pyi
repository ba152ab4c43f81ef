"""The public API. `__init__.py` reads these lines to import each name on first use."""

from agentkit.cloud.discovery import discover as discover
from agentkit.cloud.inspection import inspect_skill as inspect_skill
from agentkit.cloud.install import install_skill as install_skill
from agentkit.config.features import list_switches as list_switches
from agentkit.config.inspection import resolve_preferences as resolve_preferences
from agentkit.config.inspection import validate_config as validate_config
from agentkit.config.preferences import set_preference as set_preference
from agentkit.config.preferences import unset_preference as unset_preference
from agentkit.config.projects import add_project as add_project
from agentkit.config.projects import list_projects as list_projects
from agentkit.config.projects import remove_project as remove_project
from agentkit.config.status import config_status as config_status
from agentkit.decision.batch import read_batch as read_batch
from agentkit.decision.batch import run_batch as run_batch
from agentkit.decision.report import build_report as build_report
from agentkit.decision.request import parse_request as parse_request
from agentkit.decision.shadow import compare as compare
from agentkit.decision.shadow import validate as validate
from agentkit.doctor import diagnose as diagnose
from agentkit.errors import AkError as AkError
from agentkit.evidence.overview import list_sessions as list_sessions
from agentkit.evolution.apply import apply_candidate as apply_candidate
from agentkit.evolution.apply import roll_back as roll_back
from agentkit.evolution.kit.install import apply_kit as apply_kit
from agentkit.evolution.kit.status import kit_status as kit_status
from agentkit.evolution.reevaluate import evaluate_candidate as evaluate_candidate
from agentkit.evolution.start import start_draft as start_draft
from agentkit.evolution.store import get_candidate as get_candidate
from agentkit.evolution.store import list_candidates as list_candidates
from agentkit.hook.settings import hook_status as hook_status
from agentkit.hook.settings import install_hook as install_hook
from agentkit.hook.settings import uninstall_hook as uninstall_hook
from agentkit.improve import improve_skill as improve_skill
from agentkit.plugins import list_plugins as list_plugins
from agentkit.redaction import load_redactor as load_redactor
from agentkit.routing.cases import read_cases as read_cases
from agentkit.routing.explanation import explain_route as explain_route
from agentkit.routing.measure import measure_routing as measure_routing
from agentkit.routing.outcome import Route as Route
from agentkit.routing.router import Router as Router
from agentkit.scaffold import new_plugin as new_plugin
from agentkit.skills.catalog import load_catalog as load_catalog
from agentkit.skills.permissions import permissions_of as permissions_of
from agentkit.testing.conformance import check_plugins as check_plugins

__version__: str
