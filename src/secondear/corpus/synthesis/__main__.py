"""The child process of `synthesise`: a spec on standard input, and the folder as its argument."""

import sys
from pathlib import Path

from pydantic import TypeAdapter

from secondear.core.errors import UserError
from secondear.corpus.synthesis import REFUSED, Spec, SyntheticWords
from secondear.corpus.synthesis.espeak import Espeak
from secondear.corpus.synthesis.lexicon import Lexicon
from secondear.corpus.synthesis.studio import record
from secondear.corpus.synthesis.vcvs import vcv_scripts
from secondear.corpus.synthesis.words import word_scripts


def main() -> None:
    spec: Spec = TypeAdapter(Spec).validate_json(sys.stdin.read())
    folder = Path(sys.argv[1])
    try:
        language = spec.facts()
        engine = Espeak(language.voice)
        lexicon = Lexicon(language, engine)
        if isinstance(spec, SyntheticWords):
            record(spec, word_scripts(spec, lexicon), engine, folder)
        else:
            record(spec, vcv_scripts(spec, lexicon), engine, folder)
    except (UserError, OSError) as error:
        print(f"Cannot synthesise the {spec.role} corpus of '{spec.language}': {error}")
        sys.exit(REFUSED)


if __name__ == "__main__":
    main()
