"""Opening text files, workbooks and the files of statistics packages."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from ..data.limits import check_file_limit
from ..data.messages import listing, option
from ..data.names import position_of
from ..errors import DataError
from .layout import HEAD_ROWS, HeaderRule, Row, sheet_from_rows
from .sheet import Sheet

_WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_STATISTICS_READERS = {".sav": "read_sav", ".zsav": "read_sav", ".dta": "read_dta"}
_FORMATS = "CSV, TSV, Excel (.xlsx, .xls, .ods), SPSS (.sav) or Stata (.dta)"
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}


def read_file(
    source: str | os.PathLike[str],
    *,
    header: HeaderRule,
    sheet: str | int | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> Sheet:
    """Read a file into columns; `header` says whether the first row holds their names."""
    if decimal not in (None, ".", ","):
        raise DataError(f"{option('decimal', ...)} must be '.' or ',', not {decimal!r}.")
    path = Path(os.path.expanduser(source))
    suffix = path.suffix.lower()
    if sheet is not None and suffix not in _WORKBOOKS:
        raise DataError(f"{path} is not a workbook, so leave out {option('sheet', sheet)}.")
    try:
        if path.is_dir():
            raise DataError(f"{path} is a folder. Give the path of a {_FORMATS} file.")
        if path.stat().st_size == 0 and path.is_file():
            raise DataError(f"{path} is empty. Save or export the data again.")
        if suffix in _WORKBOOKS:
            result = _read_workbook(path, sheet, header)
        elif suffix in _STATISTICS_READERS:
            result = _read_statistics_file(path)
        else:
            result = _read_text(path, sep, encoding, header)
    except FileNotFoundError:
        raise DataError(f"There is no file {path}. Check the name and the folder.") from None
    except OSError as error:
        raise DataError(f"Cannot open {path}: {error.strerror or error}.") from None
    if not len(result.index):
        raise DataError(f"{path} has no rows of data. Save or export the data again.")
    result.decimal = decimal
    return result


def _read_text(path: Path, sep: str | None, encoding: str | None, header: HeaderRule) -> Sheet:
    not_text = (
        f"{path} is not {encoding or 'UTF-8'} text. Save it as CSV UTF-8, or name its encoding, "
        f"such as {option('encoding', 'cp1252')} for Western European Windows or 'utf-16' for "
        f"Excel's Unicode text. The formats read are {_FORMATS}."
    )
    try:
        file = path.open(encoding=encoding or "utf-8-sig", newline="")
    except LookupError:
        raise DataError(f"{option('encoding', encoding)} is not a known text encoding.") from None
    with file:
        try:
            head = list(islice(file, HEAD_ROWS))
            start = "".join(head)[:2000]
            if len(_CONTROL_CHARACTER.findall(start)) > len(start) / 10:
                raise DataError(not_text)
            if head and (declared := re.match(r'"?sep=(.)', head[0], re.IGNORECASE)):
                sep, head[0] = sep or declared[1], "\n"
            sep, sample = _separator(sep, head), "".join(head) + "\n"
            fields = sum(len(cells) for _, cells in _text_rows(iter(head), sep))
            check_file_limit(path.stat().st_size * fields / len(sample))
            result = sheet_from_rows(_text_rows(chain(head, file), sep), header)
            result.sep = sep
            return result
        except UnicodeError:
            raise DataError(not_text) from None


def _text_rows(lines: Iterator[str], sep: str) -> Iterator[Row]:
    if sep == " ":
        lines = (line.strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=sep, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise DataError(
            f"Cannot read line {reader.line_num} ({error}). Look for an unclosed quote above it."
        ) from None


def _separator(given: str | None, head: list[str]) -> str:
    """The separator that splits the most lines into the same number of fields."""
    if given is not None:
        given = _SEPARATOR_NAMES.get(given, given)
        if len(given) != 1 or given in '"\r\n':
            raise DataError(f"{option('sep', ...)} must be one character or 'tab', not {given!r}.")
        return given

    def regular_lines(sep: str) -> int:
        widths = Counter(len(cells) for _, cells in _text_rows(iter(head), sep) if len(cells) > 1)
        return max(widths.values(), default=0)

    # Commas come after tabs and semicolons because they may be decimal marks.
    best = max("\t;,|", key=regular_lines)
    return " " if regular_lines(" ") > 2 * regular_lines(best) else best


def _read_workbook(path: Path, name: str | int | None, header: HeaderRule) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            page_named = partial(book.get_sheet_by_name, load_merged_cells=False)
            if name is None:
                visible = [s for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
                pages = [page_named(s.name) for s in visible]
                pages = [page for page in pages if page.height > 1 and page.width > 1] or pages[:1]
            elif isinstance(name, int) and 0 <= name < len(book.sheet_names):
                pages = [page_named(book.sheet_names[name])]
            else:
                pages = [page_named(book.sheet_names[position_of(name, book.sheet_names, "sheet")])]
            if len(pages) != 1:
                raise DataError(
                    f"{path} has data on the sheets {listing(page.name for page in pages)}. "
                    f"Choose one with {option('sheet', pages[0].name if pages else ...)}."
                )
            rows = pages[0].to_python(skip_empty_area=False)
    except CalamineError as error:
        raise DataError(
            f"{path} is not a readable workbook ({error}). Save it again without a password or, "
            "if it is text, rename it to end in .csv."
        ) from None
    return sheet_from_rows(enumerate(rows, start=1), header)


def _read_statistics_file(path: Path) -> Sheet:
    import pyreadstat

    try:
        frame, _ = getattr(pyreadstat, _STATISTICS_READERS[path.suffix.lower()])(str(path))
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise DataError(
            f"{path} is not a readable SPSS or Stata file ({error}). Save it again, or as CSV."
        ) from None
    return Sheet.of(frame)
