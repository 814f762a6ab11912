import numpy as np
import pytest

from secondear.core.sequences import Sequences
from secondear.training.pair_batches import Lineups, PairBatches

# Language 1 has a tenth of the pairs, and every word of it is longer than any of language 0.
_random = np.random.default_rng(0)
LANGUAGES = np.repeat([0, 1], [180, 20])
LENGTHS = _random.integers(10, 50, 200) + 50 * LANGUAGES
FRAMES = Sequences.of(np.zeros((n, 1)) for n in LENGTHS)
PAIRS = np.concatenate([_random.integers(0, 180, (1809, 2)), _random.integers(180, 200, (201, 2))])


def epoch(number=0, size=50, targets=1, skip=0):
    """Each batch's (input, target) tokens, and how many passes of the model it takes."""
    batches = PairBatches(FRAMES, LANGUAGES, PAIRS, size, "seed", targets)
    batches.done = number * batches.per_epoch + skip
    found = list(batches.train_dataloader())
    starts = [np.c_[b.inputs.starts[b.cues], b.targets.starts] for b in found]
    return [FRAMES.offsets.searchsorted(s) for s in starts], [len(b.inputs.starts) for b in found]


@pytest.mark.parametrize("size", [3, 50, 67, 5000])
@pytest.mark.parametrize("targets", [1, 4])
def test_an_epoch_has_every_pair_once_and_every_batch_the_ratio(size, targets):
    batches, _ = epoch(size=size, targets=targets)
    assert sorted(np.concatenate(batches).tolist()) == sorted(PAIRS.tolist())
    assert max(map(len, batches)) <= size and sum(len(batch) < size for batch in batches) <= 1
    for batch in batches:
        assert abs(LANGUAGES[batch[:, 0]].sum() - len(batch) / 10) <= targets


def test_batches_are_of_like_length_and_come_in_no_order():
    longest = [LENGTHS[batch[LANGUAGES[batch[:, 0]] == 0]].max(1) for batch in epoch()[0]]
    assert np.mean([np.ptp(lengths) for lengths in longest]) < 5
    assert abs(np.corrcoef([lengths.mean() for lengths in longest], range(41))[0, 1]) < 0.5


def test_each_epoch_has_new_batches_and_can_be_resumed():
    first, second = ([set(map(tuple, batch)) for batch in epoch(n)[0]] for n in (0, 1))
    assert np.mean([max(len(a & b) for b in second) for a in first]) < 25
    assert all(
        np.array_equal(a, b) for a, b in zip(epoch(1, skip=7)[0], epoch(1)[0][7:], strict=True)
    )


def test_pairs_share_a_pass_only_when_asked():
    assert sum(epoch()[1]) == len(PAIRS)
    assert len(PAIRS) / 4 <= sum(epoch(targets=4)[1]) < len(PAIRS) / 3


def test_lineups_keep_partners_together_and_the_ratio_but_mix_lengths():
    types = np.arange(200) // 4
    batches = list(Lineups(FRAMES, LANGUAGES, PAIRS, 50, "seed", types=types).train_dataloader())
    found = [FRAMES.offsets.searchsorted(batch.tokens.starts).reshape(-1, 2) for batch in batches]
    assert sorted(np.concatenate(found).tolist()) == sorted(PAIRS.tolist())
    for batch, pairs in zip(batches, found, strict=True):
        assert np.array_equal(batch.types, types[pairs.ravel()])
        assert abs(LANGUAGES[pairs[:, 0]].sum() - len(pairs) / 10) <= 1
    longest = [LENGTHS[pairs[LANGUAGES[pairs[:, 0]] == 0]].max(1) for pairs in found]
    assert np.mean([np.ptp(lengths) for lengths in longest]) > 25
