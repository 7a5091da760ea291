"""What the oldest Safari that we support lacks, by MDN's data, and Chromium made to lack it too."""

import json
import re
from pathlib import Path

_LIST = Path(__file__).parent.parent / "vendor/@mdn/browser-compat-data/lacking-in-safari.txt"
LACKING = _LIST.read_text(encoding="utf-8").split()

_API = re.compile(r"(?:api|javascript\.builtins)\.([A-Za-z0-9]+)(?:\.([a-zA-Z0-9]+)(_static)?)?")
_MEMBERS = [found.groups() for path in LACKING if (found := _API.fullmatch(path))]

# Libraries may look for a feature. Our own scripts may not touch one, as they would have no test
# of doing without it. A name of an interface goes last, after its members.
AS_OLD_SAFARI = f"""{{
  const remove = (owner, name) => {{
    if (!Object.getOwnPropertyDescriptor(owner ?? {{}}, name)?.configurable) return;
    const get = () => {{
      const caller = new Error().stack.split("\\n")[2];
      if (caller?.includes("/static/js/")) console.error(`Old Safari has no ${{name}}${{caller}}`);
    }};
    const set = function (value) {{
      Object.defineProperty(this, name, {{ value, writable: true, configurable: true }});
    }};
    Object.defineProperty(owner, name, {{ get, set, enumerable: false }});
  }};
  for (const [owner, name, isStatic] of {json.dumps(_MEMBERS[::-1])}) {{
    if (!name) remove(window, owner);
    else if (owner === "Window") remove(window, name);
    else if (name !== owner) {{
      remove(window[owner], name);
      if (!isStatic) remove(window[owner]?.prototype, name);
    }}
  }}
}}"""
