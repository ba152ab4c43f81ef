"""Route requests to Agent Skills, improve Skills, and compare decisions in shadow.

The public API is listed once, in `__init__.pyi`. Each name is imported when it is first used,
because this module runs before every prompt.
"""

__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    from importlib import import_module

    with open(f"{__file__}i", encoding="utf-8") as stub:
        imports = [line.split() for line in stub if line.startswith("from ")]
    modules = {words[3]: words[1] for words in imports}
    if name == "__all__":
        return sorted(modules)
    if name not in modules:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(modules[name]), name)
    return value
