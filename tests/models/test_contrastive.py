import numpy as np
import pytest
import torch

from secondear.models.contrastive import contrastive_loss


def plain_loss(embeddings, types, temperature):
    def likeness(a, b):
        return torch.exp(a @ b / (a.norm() * b.norm()) / temperature)

    losses = []
    for first in range(0, len(types), 2):
        for anchor, partner in ((first, first + 1), (first + 1, first)):
            right = likeness(embeddings[anchor], embeddings[partner])
            wrong = [
                likeness(embeddings[anchor], other)
                for other, kind in zip(embeddings, types, strict=True)
                if kind != types[anchor]
            ]
            losses.append(-torch.log(right / (right + sum(wrong))))
    return torch.stack(losses).mean()


@pytest.mark.parametrize("types", [[0, 1, 2, 3], [4, 0, 4, 1, 4, 0], [7, 7, 7], [0]])
@pytest.mark.parametrize("temperature", [0.1, 2.0])
def test_the_loss_is_that_of_one_token_at_a_time(types, temperature):
    torch.manual_seed(len(types))
    types = np.repeat(types, 2)
    embeddings = torch.randn(len(types), 5, dtype=torch.double, requires_grad=True)
    losses = [loss(embeddings, types, temperature) for loss in (contrastive_loss, plain_loss)]
    torch.testing.assert_close(*losses)
    torch.testing.assert_close(*(torch.autograd.grad(loss, embeddings) for loss in losses))


def test_a_word_that_comes_twice_is_not_its_own_negative():
    types = np.repeat([0, 1, 0], 2)
    assert contrastive_loss(torch.eye(2)[types], types, 0.1) < 1e-3
