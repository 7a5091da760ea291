"""Refreshes the vendor folders from npm: `python scripts/vendor.py`. Nothing else needs Node."""

import json
import shutil
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

D3 = {
    "color": "3.1.1",
    "dispatch": "3.0.2",
    "drag": "3.0.1",
    "ease": "3.0.2",
    "interpolate": "3.0.2",
    "selection": "3.0.1",
    "timer": "3.0.2",
    "transition": "3.0.2",
    "zoom": "3.0.1",
}
FOR_PAGES = {
    "htmx.org": ("4.0.2", ["dist/htmx.min.js"]),
    "swagger-ui-dist": (
        "5.36.0",
        ["swagger-ui-bundle.js", "swagger-ui-bundle.js.LICENSE.txt", "swagger-ui.css", "NOTICE"],
    ),
    **{f"d3-{name}": (version, [f"dist/d3-{name}.min.js"]) for name, version in D3.items()},
}
FOR_TESTS = {
    "axe-core": ("4.14.1", ["axe.min.js", "LICENSE-3RD-PARTY.txt"]),
    "@mdn/browser-compat-data": ("8.1.9", ["data.json"]),
}
OLDEST_SAFARI = 15.4  # every iPhone that runs iOS 15 can have it
ROOT = Path(__file__).parent.parent


def refresh(vendor: Path, packages: dict[str, tuple[str, list[str]]]) -> None:
    shutil.rmtree(vendor, ignore_errors=True)
    for package, (version, files) in packages.items():
        (vendor / package).mkdir(parents=True)
        (vendor / package / "VERSION").write_text(version + "\n")
        with tempfile.TemporaryDirectory() as folder:
            npm = shutil.which("npm") or "npm"
            subprocess.run(
                [npm, "pack", "--silent", f"{package}@{version}"], cwd=folder, check=True
            )
            with tarfile.open(next(Path(folder).iterdir())) as archive:
                for file in ["LICENSE", *files]:
                    member = archive.extractfile(f"package/{file}")
                    assert member, file
                    (vendor / package / Path(file).name).write_bytes(member.read())


def is_supported(feature: dict[str, Any], browser: str, version: float) -> bool:
    """Without a prefix or a flag, going by MDN's data."""
    support = feature["__compat"]["support"][browser]
    return any(
        each["version_added"] not in (False, "preview")
        and float(each["version_added"].lstrip("≤")) <= version
        and not {"prefix", "alternative_name", "flags", "version_removed"} & set(each)
        for each in (support if isinstance(support, list) else [support])
    )


def lacking(feature: dict[str, Any], path: str) -> Iterator[str]:
    """What Chrome has, and the oldest Safari on an iPhone has not."""
    if "__compat" in feature:
        if not is_supported(feature, "chrome", float("inf")):
            return
        if not is_supported(feature, "safari_ios", OLDEST_SAFARI):
            yield path
    for name in sorted(set(feature) - {"__compat"}):
        yield from lacking(feature[name], f"{path}.{name}")


def condense(folder: Path) -> None:
    """Of MDN's 20 MB, keeps a line for each feature that the pages must do without."""
    data = json.loads((folder / "data.json").read_bytes())
    (folder / "data.json").unlink()
    found = [path for part in ("api", "css", "javascript") for path in lacking(data[part], part)]
    known = set(found)
    # The parts of a missing feature need no line, but iterators have theirs without `Iterator`.
    kept = [path for path in found if path.rpartition(".")[0] not in known or ".Iterator." in path]
    (folder / "lacking-in-safari.txt").write_text("\n".join(kept) + "\n")


if __name__ == "__main__":
    refresh(ROOT / "static" / "vendor", FOR_PAGES)
    refresh(ROOT / "tests" / "vendor", FOR_TESTS)
    condense(ROOT / "tests" / "vendor" / "@mdn" / "browser-compat-data")
