"""Addresses from which the makers of widely used tools serve their own install scripts."""

import re

# Only addresses where nobody but the tool's maker can publish belong here. Anyone can publish under
# `github.com`, for example.
_KNOWN = (
    *("astral.sh/", "sh.rustup.rs/", "static.rust-lang.org/", "bun.sh/", "bun.com/"),
    *("deno.land/install", "deno.land/x/install/", "get.docker.com/", "get.pnpm.io/"),
    *("install.python-poetry.org/", "bootstrap.pypa.io/", "pyenv.run/", "pixi.sh/", "mise.run/"),
    *("deb.nodesource.com/", "rpm.nodesource.com/", "get.volta.sh/", "get.sdkman.io/"),
    *("ollama.com/install", "ollama.ai/install", "claude.ai/install", "hf.co/cli/install"),
    *("tailscale.com/install", "fly.io/install", "get.helm.sh/", "get.k3s.io/", "dl.k8s.io/"),
    *("sdk.cloud.google.com/", "aka.ms/installazureclideb/", "awscli.amazonaws.com/"),
    *("get.pulumi.com/", "nixos.org/nix/install", "getcomposer.org/installer", "dot.net/v1/"),
    *("repo.anaconda.com/", "community.chocolatey.org/install", "get.scoop.sh/"),
    "raw.githubusercontent.com/homebrew/install/head/",
    "raw.githubusercontent.com/nvm-sh/nvm/v",
    "raw.githubusercontent.com/helm/helm/main/",
)
_FETCH = re.compile(r"\b(?:curl|wget|iwr|irm) ([^|;&)`\n]*+)")
_HARMLESS_OPTION = re.compile(
    r"-[fslo]{1,6}|-qo?-?|-|--(?:proto|tlsv1\.[23]|fail|silent|show-error|location)|=https|-useb"
)
_OUTPUT = re.compile(r" -[fsl]{0,4}o [^\s:]++(?!\S)")
_PLAIN_URL = re.compile(r"https://(?:www\.)?((?:[\w/-]|\.(?!\.))++)")


def only_known_installers(command: str) -> bool:
    """Whether everything that this lower-case command fetches comes from the list, over HTTPS."""
    fetches = _FETCH.findall(command.replace("\\\n", " "))
    words = [
        word.strip("\"'\\") for call in fetches for word in _OUTPUT.sub("", f" {call}").split()
    ]
    sources = [word for word in words if word and not _HARMLESS_OPTION.fullmatch(word)]
    return len(sources) >= max(1, command.count("://")) and all(map(_is_known, sources))


def _is_known(source: str) -> bool:
    url = _PLAIN_URL.fullmatch(source)
    return url is not None and f"{url[1]}/".startswith(_KNOWN)
