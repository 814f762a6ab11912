"""The one way in which a Lightning Trainer is built: quiet, repeatable and on one device."""

import logging
import os
import signal
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.exceptions import SIGTERMException
from pytorch_lightning.utilities.warnings import PossibleUserWarning


class _Trainer(pl.Trainer):
    def fit(self, *args: Any, **kwargs: Any) -> None:
        """Fit without Lightning's advice, and never let a terminated run pass for a whole one."""
        kwargs.setdefault("weights_only", True)
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore", PossibleUserWarning)
                warnings.filterwarnings("ignore", module="pytorch_lightning")
                super().fit(*args, **kwargs)
            # Lightning swallows a signal that comes after its last look, as the last epoch ends.
            if self.received_sigterm:
                raise SIGTERMException
        except SIGTERMException:
            # Lightning's own exception exits with status 0.
            raise SystemExit(128 + signal.SIGTERM) from None
        except SystemExit as stop:
            # Lightning turns Ctrl-C into status 1, which would pass for a failure.
            if isinstance(stop.__context__, KeyboardInterrupt):
                raise KeyboardInterrupt from None
            raise


def make_trainer(
    folder: Path,
    device: str,
    epochs: int,
    callbacks: Sequence[pl.Callback] = (),
    **options: Any,
) -> pl.Trainer:
    """A Trainer for `device` (`cpu`, `cuda` or `cuda:N`) that prints and saves nothing itself.

    `options` go to Lightning, and override the choices made here.
    """
    for name in ("pytorch_lightning", "lightning_fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    where = torch.device(device)
    if where.type == "cuda":
        # The processor's kernels repeat themselves as they are, and run slower if asked to.
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.backends.cudnn.deterministic = True
    defaults: dict[str, Any] = {
        "accelerator": where.type,
        "devices": [where.index or 0] if where.type == "cuda" else 1,
        "max_epochs": epochs,
        "callbacks": list(callbacks),
        # Under SLURM, Lightning would requeue the job itself, and would silently load any
        # `hpc_ckpt_*` from its root: so no cluster environment, and a root for each run.
        "plugins": [LightningEnvironment()],
        "default_root_dir": folder,
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "use_distributed_sampler": False,
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", PossibleUserWarning)
        return _Trainer(**(defaults | options))
