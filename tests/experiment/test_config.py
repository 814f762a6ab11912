import pytest

from secondear.core.errors import UserError
from secondear.core.settings import CONF, parse_yaml
from secondear.experiment import config
from secondear.experiment.grid import conditions


def load(name="sim2", *settings, profile="quick", **corpora):
    return config.load(name, profile, config.parse_overrides(settings, corpora))


@pytest.mark.parametrize("profile", ["smoke", "quick", "paper"])
@pytest.mark.parametrize(
    "path", sorted((CONF / "experiments").glob("*.yaml")), ids=lambda p: p.stem
)
def test_every_shipped_experiment_is_valid_at_every_size(path, profile):
    assert conditions(load(path.stem, profile=profile))


def test_the_paper_profile_has_the_published_sizes():
    experiment = load(profile="paper")
    listener = experiment.listener
    assert (listener.layers, listener.hidden, listener.embedding) == (3, 400, 130)
    assert (listener.autoencoder_epochs, listener.pair_epochs, listener.batch) == (15, 3, 300)
    assert (experiment.pairs.count, listener.targets_per_input) == (100_000, 1)


def test_ratios_are_text_and_small_numbers_are_numbers():
    grid = conditions(load("sim2", "grid.ratio=[90:10, 0:100]", "listener.learning_rate=1e-3"))
    assert [condition.factors for condition in grid] == [{"ratio": "90:10"}, {"ratio": "0:100"}]
    assert [condition.settings.exposure.ratio for condition in grid] == ["90:10", "0:100"]
    assert grid[0].settings.listener.learning_rate == 0.001


def test_a_file_extends_another_and_finds_its_paths_beside_itself(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "extends: sim2\ntrain: {ja: a, en: [b, {path: c, word_tier: ORT}]}\n"
        "listener: {hidden: 7}\ntasks: {control: null}\n"
        "grid:\n  ratio: 50:50\n  size: {deep: {listener.layers: 5}, usual: {}}\n"
    )
    experiment = load(tmp_path / "mine.yaml", "pairs.count=9")
    assert experiment.name == "mine"
    assert [source.path for source in experiment.train["en"]] == [tmp_path / "b", tmp_path / "c"]
    assert "control" not in experiment.tasks and "target" in experiment.tasks
    deep, usual = (condition.settings for condition in conditions(experiment))
    assert (deep.listener.layers, deep.listener.hidden, deep.pairs.count) == (5, 7, 9)
    assert usual.listener == experiment.listener


def test_repeated_corpora_are_all_kept():
    assert [str(s.path) for s in load(train=["en=a", "ja=b", "en=c=d"]).train["en"]] == ["a", "c=d"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("pairs.unti=ngram", "unknown setting 'unti'. Did you mean 'unit'"),
        ("listner.hidden=3", "Did you mean 'listener'"),
        ("pairs.unit=syllable", "pairs.unit.*'word', 'ngram' or 'vcv'"),
        ("pairs.unit", "KEY=VALUE"),
        ("listener.hidden=true", "needs a number"),
        ("listener.kind=cea", "Did you mean 'cae'"),
        ("listener.kind=hmm", "learns from labels"),
        ("tasks.target={kind: identification}", "takes scores"),
        ("grid.ratio=[90-10]", "'90-10' is not a ratio"),
        ("grid.ratio=[50:25:25]", "needs one for each of ja:en"),
        ("grid.ratio=[1:1, 1:1]", "twice"),
        ("grid.hiden=[1, 2]", "Did you mean 'hidden'"),
        ("grid.speakers.match=[true, false]", "only settings of"),
        ("exposure.ratio=90:10", "grid.ratio instead"),
        ("train.fr=x", "'fr' is not a language"),
        ("seeds=0", "seeds"),
        ("grid.model={a: {listener.hidden: 3}}", "already a column"),
    ],
)
def test_a_bad_setting_gets_one_clear_message(setting, message):
    with pytest.raises(UserError, match=message):
        conditions(load("sim2", setting))


def test_unknown_names_suggest_known_ones(tmp_path):
    with pytest.raises(UserError, match="Did you mean 'consonants'"):
        load("consonant")
    with pytest.raises(UserError, match="Did you mean 'quick'"):
        load(profile="quik")
    (tmp_path / "loop.yaml").write_text("extends: loop.yaml")
    with pytest.raises(UserError, match="circle"):
        load(tmp_path / "loop.yaml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[" * 5000, "nested deeper"),
        ("a: &a [*a]", "expands past"),
        (
            "a0: &a0 [x, x]\n"
            + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "expands past",
        ),
        ("a: " + "x" * 300_000, "larger than"),
        ("a: !!python/object/apply:os.getcwd []", "not valid YAML"),
        ("a: 1\na: 2", "duplicate key"),
    ],
    ids=["depth", "circle", "aliases", "size", "code", "duplicate"],
)
def test_yaml_past_its_limits_is_refused(text, message):
    with pytest.raises(UserError, match=message):
        parse_yaml(text, "file")


def test_a_file_may_have_any_name_another_listener_and_paths_anywhere(tmp_path):
    path = tmp_path / "my study (2).yaml"
    path.write_text(
        "extends: sim2\nlistener: {kind: downsample}\nprofiles: {quick: {test: {en: t}}}"
    )
    experiment = load(path)
    assert (experiment.name, experiment.listener.kind) == ("my-study-2", "downsample")
    assert experiment.test["en"][0].path == tmp_path / "t"
    path.write_text("extends: consonants\ngrid: {exposure.assimilation: [a.csv]}")
    assert conditions(load(path))[0].settings.exposure.assimilation == tmp_path / "a.csv"


def test_sessions_test_the_language_that_they_teach():
    with pytest.raises(UserError, match="second of `languages`"):
        load("consonants", "test_language=zh")


def test_a_grid_can_mix_three_languages():
    [condition] = conditions(load("sim2", "languages=[ja, en, zh]", "grid.ratio=[50:25:25]"))
    assert condition.settings.exposure.ratio == "50:25:25"
