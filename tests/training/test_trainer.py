import signal

import pytest
import pytorch_lightning as pl

from secondear.training.trainer import make_trainer


class Idle(pl.LightningModule):
    def __init__(self):
        super().__init__()
        self.automatic_optimization = False

    def configure_optimizers(self):
        return None

    def training_step(self, batch):
        return None


@pytest.mark.parametrize("hook", ["on_train_batch_end", "on_train_epoch_end", "on_train_end"])
def test_sigterm_ends_the_process_with_its_status_whenever_it_comes(hook, tmp_path):
    callback = pl.callbacks.LambdaCallback(**{hook: lambda *_: signal.raise_signal(signal.SIGTERM)})
    with pytest.raises(SystemExit) as stop:
        make_trainer(tmp_path, "cpu", 1, [callback]).fit(Idle(), iter([1, 2]))
    assert stop.value.code == 128 + signal.SIGTERM
