"""For tests of installing and uninstalling."""

import os
from importlib import resources

PACKS = [folder.name for folder in resources.files("stepwell.skills").joinpath("library").iterdir() if folder.is_dir()]


def lean_init(repo, *flags):
    """`init` with the packs of skills left out, at a third of the cost."""
    repo.write(".stepwell/config.toml", f"format = 1\n[skills]\nexclude = {PACKS}\n")
    return repo.ok("init", *flags)


def script(repo, name, text):
    path = repo.write(name, text)
    path.chmod(0o755)
    return path


def everything(repo):
    """Each file, link and folder with its mode, git's hooks and settings too. Stepwell's records are left out."""
    git = repo.path / ".git"
    paths = [path for path in repo.path.rglob("*") if path.relative_to(repo.path).parts[0] not in (".git", ".stepwell")]
    paths += [*git.glob("*hooks*"), *git.glob("*hooks*/*"), git / "config", git / "info/exclude"]
    return {
        str(path.relative_to(repo.path)): (
            os.readlink(path) if path.is_symlink() else path.is_file() and (path.read_bytes(), path.stat().st_mode)
        )
        for path in paths
    }
