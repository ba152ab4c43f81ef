"""Where `ak` and `python -m agentkit` start. The prompt hook is spared the command shell."""

import gc
import io
import os
import sys

from agentkit import core


def main() -> None:
    core.owns_process = True
    # Start-up allocates many objects and frees none, so early collections are wasted time.
    gc.set_threshold(100_000, 20, 100)
    # A pydantic plugin, such as a tracer, would be shown everything that we parse.
    os.environ["PYDANTIC_DISABLE_PLUGINS"] = "__all__"
    if sys.argv[1:3] == ["hook", "prompt"] and {"-h", "--help"}.isdisjoint(sys.argv):
        try:
            host, sys.stdout, sys.stderr = sys.stdout, io.StringIO(), io.StringIO()
            from agentkit.features.hook.prompt import reply

            print(reply(sys.argv[3:]), end="", file=host, flush=True)
        finally:
            # Whatever is broken: status 2 would block the prompt, and any other shows an error.
            os._exit(0)
    from agentkit.core import cli

    cli.main()


if __name__ == "__main__":
    main()
