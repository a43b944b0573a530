"""How fast is each part?"""

from threadpoolctl import threadpool_limits

from studies import common
from studies.timing import core, features


def main() -> None:
    args = common.options("speed", __doc__).parse_args()
    with threadpool_limits(1):
        sections = core.sections(args.quick) + features.sections(args.quick)
    common.write_page(
        common.out_folder(args) / "README.md",
        f"# {__doc__}",
        "Wall-clock times on one thread, side by side in one run of `python -m studies.speed`. "
        + common.hardware(),
        *sections,
    )


if __name__ == "__main__":
    main()
