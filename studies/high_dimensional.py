"""How do KPLS, subspace averaging and additive MCMC fare from 10 to 200 inputs?

Reruns Table 1 and Figures 2 to 7 of Jiang, Pedrielli and Ng (2022), in about half an hour on one core.
"""

from pathlib import Path

from threadpoolctl import threadpool_limits

from studies.common import hardware, options, out_folder, write_page
from studies.many_inputs import page
from studies.many_inputs.cells import REPLICATED_UP_TO, Cell, plan, run
from studies.many_inputs.published import DIMENSIONS
from studies.many_inputs.timings import beside_smt, chain_times

QUICK = ("Mean", "KPLS", "GE-KPLS", "SGPMA", "GPMCMC")


def write_timings(folder: Path, quick: bool) -> None:
    d, n = (5, 20) if quick else (50, 500)
    smt = beside_smt(d, n)
    write_page(
        folder / "timings.md",
        "# Wall-clock times with many inputs",
        f"Written by `python -m studies.high_dimensional --timings`. {hardware()}",
        "## Additive MCMC at d = 10, n = 100",
        "The whole fit, best of three. Jiang et al. (2022) report 32,706 to 37,736 s for 500 steps.",
        chain_times(20 if quick else 500),
        f"## KPLS and GE-KPLS beside SMT at d = {d}, n = {n}",
        "Two components and each library's defaults. Ours is the best of three fits; SMT's is one fit.",
        smt if len(smt) else "SMT is not installed: it comes with the `bench` extra.",
    )


def main() -> None:
    parser = options("high_dimensional", __doc__)
    parser.add_argument(
        "--replications", type=int, default=3, help=f"up to {REPLICATED_UP_TO} inputs; one beyond"
    )
    parser.add_argument("--resume", action="store_true", help="keep the fits that cells.csv already holds")
    parser.add_argument("--timings", action="store_true", help="only the wall-clock times, in two minutes")
    args = parser.parse_args()
    folder = out_folder(args)
    if args.timings:
        write_timings(folder, args.quick)
        return
    cells = list(plan(DIMENSIONS, replications=args.replications))
    if args.quick:
        cells = [cell for cell in plan([10], [10]) if cell.method in QUICK]
    if not args.resume:
        (folder / "cells.csv").unlink(missing_ok=True)
    with threadpool_limits(1):
        for method in dict.fromkeys(cell.method for cell in cells):
            Cell("Griewank", 10, 30, method, 0).measure()  # so that no timed fit pays for an import
        run(cells, folder / "cells.csv")
    page.write(folder, every_figure=not args.quick)


if __name__ == "__main__":
    main()
