"""Print each dependency pinned to its lower bound, as pip constraints."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
for line in (*project["dependencies"], *extras["xgboost"], *extras["chronos"]):
    print(line.replace(">=", "=="))
