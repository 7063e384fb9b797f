"""The models, prompts and fictional articles that ship with Evenhand."""

from pathlib import Path

FOLDER = Path(__file__).parent
