"""Client for the Skillyard skill registry. `skillyard.models` has the types of the replies."""

# The prompt hook imports this package before every prompt, and `typing` is slow to load.
# Type checkers recognise this constant by its name.
TYPE_CHECKING = False

if TYPE_CHECKING:
    from skillyard._clients import AsyncClient, Client
    from skillyard._files import File
    from skillyard._refs import SkillRef
    from skillyard._runs import AsyncRun, Run, UnfinishedEpisodeWarning
    from skillyard.errors import (
        Conflict,
        Forbidden,
        IntegrityError,
        InvalidInput,
        LocalChanges,
        NotFound,
        RateLimited,
        ServerError,
        SkillyardError,
        Unauthenticated,
        Unreachable,
    )
else:
    _MODULE_OF = {
        **dict.fromkeys(("AsyncClient", "Client"), "_clients"),
        **dict.fromkeys(("AsyncRun", "Run", "UnfinishedEpisodeWarning"), "_runs"),
        "File": "_files",
        "SkillRef": "_refs",
    }

    def __getattr__(name: str) -> object:
        """Import a public name when it is first used, since httpx and pydantic are slow to load."""
        from importlib import import_module

        if name in ("errors", "models"):
            return import_module(f"skillyard.{name}")
        if name in __all__:
            return getattr(import_module(f"skillyard.{_MODULE_OF.get(name, 'errors')}"), name)
        raise AttributeError(f"module 'skillyard' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__ = "0.2.0"

__all__ = [
    "AsyncClient",
    "AsyncRun",
    "Client",
    "Conflict",
    "File",
    "Forbidden",
    "IntegrityError",
    "InvalidInput",
    "LocalChanges",
    "NotFound",
    "RateLimited",
    "Run",
    "ServerError",
    "SkillRef",
    "SkillyardError",
    "Unauthenticated",
    "UnfinishedEpisodeWarning",
    "Unreachable",
]
