"""Results in columns."""

import html
from typing import Any

from numpy.typing import NDArray

_MOST_ROWS = 40


class Table(dict[str, NDArray[Any]]):
    """Equally long NumPy arrays by name. `pandas.DataFrame(table)` takes it. NaN marks what is undefined."""

    def _cells(self) -> list[list[str]]:
        """The titles, and the first rows."""
        columns = [values.reshape(-1) for values in self.values()]
        rows = [
            [format(value, ".8g" if isinstance(value, float) else "") for value in row]
            for row in zip(*(values[:_MOST_ROWS].tolist() for values in columns), strict=False)
        ]
        more = [["…"] * len(self)] if columns and len(columns[0]) > _MOST_ROWS else []
        return [list(self), *rows, *more]

    def __repr__(self) -> str:
        cells = self._cells()
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in cells)

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def _repr_html_(self) -> str:
        def line(row: list[str], tag: str) -> str:
            return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in row) + "</tr>"

        titles, *rows = self._cells()
        return f"<table>{line(titles, 'th')}{''.join(line(row, 'td') for row in rows)}</table>"
