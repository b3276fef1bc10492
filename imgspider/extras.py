"""Heavy dependencies are optional."""

import importlib
from typing import Any

from imgspider.reasons import SetupError


def optional(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise SetupError(
            f'This needs {error.name or module}. From imgspider\'s folder, run: pip install ".[{extra}]"'
        ) from None
