"""How often the rule against real names refuses: `python -m bench.prompt_names --prompts FILE --names FILE`.

Each file has one prompt or one name on a line. Names that the rule lists are left out, and the rest are put
into prompts in several ways.
"""

import argparse
from pathlib import Path

from prompts.idea import TrackIdea
from prompts.names import check_prompts, check_public_text
from support.errors import PromptError

FORMS = ("calm piano, in the style of {}", "a calm {}-inspired piano piece", "calm piano, {}, slow")


def refusal(check, subject) -> str | None:
    try:
        check({"a": subject}, [])
    except PromptError as error:
        return str(error).splitlines()[0]
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for option in ("--prompts", "--names"):
        parser.add_argument(option, type=Path, nargs="*", default=[])
    options = parser.parse_args()
    for path in options.prompts:
        prompts = path.read_text("utf-8").splitlines()
        refusals = [why for text in prompts if (why := refusal(check_prompts, TrackIdea(text)))]
        print(*refusals, f"{path.name}: {len(refusals)} of {len(prompts)} refused", sep="\n")
    for path in options.names:
        names = [
            name for name in path.read_text("utf-8").splitlines() if not refusal(check_public_text, name)
        ]
        for form in FORMS:
            as_typed, in_lower_case = (
                sum(bool(refusal(check_prompts, TrackIdea(form.format(spelt(name))))) for name in names)
                for spelt in (str, str.lower)
            )
            print(f"{path.name}, {form!r}: {as_typed} of {len(names)} refused; {in_lower_case} in lower case")


if __name__ == "__main__":
    main()
