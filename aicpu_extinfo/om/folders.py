"""Finding the models in a folder."""

import os
from collections.abc import Iterable, Iterator

from ..errors import OnProblem, UnreadableError, blamed
from ..files.folders import files_in
from ..files.kinds import has_model_suffix
from ..files.streams import STDIN, Path, as_paths


def model_files(paths: Path | Iterable[Path], on_problem: OnProblem | None = None) -> Iterator[str]:
    """`paths`, with the model files at any depth in place of each folder.

    A folder without one is an error, unless `on_problem` is there to be given it.
    """
    for path in as_paths(paths):
        if path == STDIN or not os.path.isdir(path):
            yield path
        elif files := list(files_in(path, _only_models)):
            yield from files
        else:
            error = blamed(UnreadableError("no file in this folder matches *.om"), path)
            if on_problem is None:
                raise error
            on_problem(error)


def _only_models(folder: str, files: list[str], folders: list[str]) -> tuple[list[str], list[str]]:
    return list(filter(has_model_suffix, files)), folders
