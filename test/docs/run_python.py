"""Runs the `python` blocks of a page as one program, whose line numbers are those of the page.

Usage: test/docs/run_python.py PAGE, with PG* variables that name a database with the samples.
"""

import sys
from pathlib import Path

page = Path(sys.argv[1])
program = []
in_block = False
for line in page.read_text().splitlines():
    is_fence = line.startswith("```")
    if is_fence:
        in_block = line == "```python"
    program.append(line if in_block and not is_fence else "")
exec(compile("\n".join(program), page, "exec"), {})
print(f"ok {page}")
