"""Fetches the browser libraries that the board ships, with their licences. It needs npm; users do not.

To upgrade one, change its version and its integrity (`npm view NAME@VERSION dist.integrity`), and run this again.
"""

import base64
import hashlib
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

VENDOR = Path(__file__).parent.parent / "src/stepwell/board/assets/vendor"
PACKAGES = (
    (
        "preact@10.29.8",
        "sha512-ej2aVZ+vZ8WO7tvlQWRM9N63A0KzF9q4mWJfDUHgYaIofWY9hu74QdnQrjoPMmZi2/nZ5gN0bJCQF49xQqx09Q==",
        "preact",
        ("dist/preact.umd.js", "hooks/dist/hooks.umd.js"),
    ),
    (
        "@dagrejs/dagre@3.1.5",
        "sha512-KPbJ8C3/hnevW2itK2B9+xXd8lL6Z6zYqQiMWQ1syhSPSpjP//JOAGPz+jK2aJpfdc6JFAF8gAXIZEohacVJrw==",
        "dagre",
        ("dist/dagre.min.js",),
    ),
)


def vendor(package, integrity, name, scripts):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "pack", "--silent", package], cwd=folder, check=True)
        [archive] = Path(folder).iterdir()
        if f"sha512-{base64.b64encode(hashlib.sha512(archive.read_bytes()).digest()).decode()}" != integrity:
            raise SystemExit(f"{package} is not the archive whose integrity is recorded here.")
        with tarfile.open(archive) as files:
            licence, *texts = (files.extractfile(f"package/{each}").read().decode() for each in ("LICENSE", *scripts))
    # The licence is in the script, so that it travels with every saved page. No source map is shipped.
    script = re.sub(r"^//# sourceMappingURL=.*\n?", "", "\n".join(texts), flags=re.M)
    heading = f"/*! {package}, from npm, by scripts/vendor_board.py\n\n{licence.strip()}\n*/\n"
    (VENDOR / f"{name}.js").write_text(heading + script, encoding="utf-8")


if __name__ == "__main__":
    VENDOR.mkdir(exist_ok=True)
    for each in PACKAGES:
        vendor(*each)
