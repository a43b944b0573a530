"""A terminal and a notebook show a comparison in brief: its verdict, and the top of its leaderboard."""

from html import escape

from hpsearch.report.content import ReportContent
from hpsearch.report.wording import duration, number, percent
from hpsearch.text.wording import counted

MAX_LEADERS = 10


def leaderboard_rows(content: ReportContent) -> list[tuple[str, ...]]:
    """Return the cells as text: headings, the leaders with the recommended method, then the baselines."""
    board, chosen = content.leaderboard, content.recommended
    leaders = board[(board.index < MAX_LEADERS) | (board["method"] == chosen)]
    rows: list[tuple[str, ...]] = [("method", "RMSE", "coverage", "time", "evaluations", "")]
    for m in leaders.itertuples():
        marks = {"recommended": m.method == chosen, "tied": m.tied_with_best, "Pareto": m.pareto}
        marks[f"{m.n_failed} failed"] = m.n_failed > 0
        figures = (number(m.rmse), percent(m.coverage), duration(m.seconds), number(m.n_evaluations, 1))
        rows.append((m.method, *figures, ", ".join(mark for mark, applies in marks.items() if applies)))
    if len(leaders) < len(board):
        rows.append((f"({counted(len(board) - len(leaders), 'more method')})", "", "", "", "", ""))
    for b in content.baselines.itertuples():
        rows.append((f"baseline: {b.baseline}", number(b.rmse), "", "", "", ""))
    return rows


def summary_html(content: ReportContent) -> str:
    """Return the view for a notebook. It sets no text colour, so it follows a light or a dark theme."""
    headings, *rows = leaderboard_rows(content)
    body = "".join(_html_row(row, "td", highlighted=row[0] == content.recommended) for row in rows)
    rest = content.verdict.removeprefix(content.headline)
    # The classes keep a notebook from reading text between dollar signs as a formula.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" style="max-width: 52em; overflow-x: auto">'
        f"<p><b>{escape(content.headline)}</b>{escape(rest)}</p>"
        '<table style="border-collapse: collapse; color: inherit; font-variant-numeric: tabular-nums">'
        f"<thead>{_html_row(headings, 'th')}</thead><tbody>{body}</tbody></table></div>"
    )


def _html_row(cells: tuple[str, ...], tag: str, *, highlighted: bool = False) -> str:
    text, figure = "text-align: left", "text-align: right; white-space: nowrap"
    alignments = (text, figure, figure, figure, figure, text)
    look = "padding: 0.25em 0.7em; border-bottom: 1px solid #8885"
    row = "".join(
        f'<{tag} style="{look}; {alignment}">{escape(cell)}</{tag}>'
        for cell, alignment in zip(cells, alignments, strict=True)
    )
    return f'<tr style="background: #3b9ddd33">{row}</tr>' if highlighted else f"<tr>{row}</tr>"
