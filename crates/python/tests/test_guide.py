import re
from pathlib import Path

GUIDE = Path(__file__).parents[3] / "docs" / "python.md"


def test_the_guide_runs():
    blocks, names = re.findall(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL), {}
    assert len(blocks) >= 7
    for block in blocks:
        exec(compile(block, str(GUIDE), "exec"), names)
