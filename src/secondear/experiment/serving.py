"""Serve the MLflow UI on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from typing import IO, Any

from secondear.core.errors import UserError
from secondear.experiment import tracking, views
from secondear.experiment.progress import say

_HOST = "127.0.0.1"


def serve(port: int) -> None:
    """Until Ctrl-C. Once the server answers, print a link to each experiment's latest table."""
    if not tracking.is_local():
        raise UserError(
            "MLFLOW_TRACKING_URI is set, so runs are published there, and that server shows them. "
            f"Unset it to browse those in {tracking.mlruns()}."
        )
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        reason = os.strerror(error.errno or 0)
        raise UserError(f"Cannot use port {port}: {reason}. Choose another with --port.") from None
    say("Starting MLflow...")
    with tracking.turn():
        latest = {parent.experiment: parent for parent in tracking.parents()}
    if not latest:
        say(f"note: {tracking.mlruns()} has no runs yet. Is this the folder where you ran them?")
    address, log = f"http://{_HOST}:{port}/", tracking.mlruns() / "ui.log"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with log.open("wb") as messages, _start(port, messages) as server:
        try:
            while server.poll() is None and not _answers(port):
                time.sleep(0.2)
            if server.poll() is None:
                for name, experiment, parent, _ in latest.values():
                    print(f"{name}\n  {address}{views.table_link(experiment, parent)}", flush=True)
                say(f"\nOpen {address} for the latest results. Ctrl-C stops the server.")
            if server.wait():
                raise UserError(f"MLflow stopped. Its messages are in {log}.")
        except KeyboardInterrupt:
            server.terminate()


def app() -> Any:
    """MLflow's server, with our defaults in its page. `mlflow server --app-name` calls this."""
    from starlette.responses import HTMLResponse
    from starlette.routing import Route

    def page(request: object) -> HTMLResponse:
        parents = tracking.parents()
        links = [views.table_link(parent.experiment, parent.id) for parent in parents]
        script = views.first_visit(["#/experiments", *links][-1], [own.view for own in parents])
        html = index.read_text(encoding="utf-8").replace("</head>", f"{script}</head>")
        return HTMLResponse(html, headers={"Cache-Control": "no-store"})

    server, index = tracking.web_app()
    server.router.routes.insert(0, Route("/", page))
    return server


def _start(port: int, log: IO[bytes]) -> subprocess.Popen[bytes]:
    options = {
        "--backend-store-uri": tracking.tracking_uri(),
        "--default-artifact-root": tracking.mlruns().as_uri(),
        "--host": _HOST,
        "--port": port,
        "--workers": 1,
        "--uvicorn-opts": "--log-level warning",
        "--app-name": "secondear",
    }
    command = [sys.executable, "-m", "mlflow", "server", "--no-serve-artifacts"]
    command += [f"{name}={value}" for name, value in options.items()]
    unused = ("MLFLOW_SERVER_ENABLE_JOB_EXECUTION", "MLFLOW_ENABLE_AI_GATEWAY")
    environment = {**dict.fromkeys(unused, "false"), **os.environ}
    return subprocess.Popen(command, env=environment, stdout=log, stderr=log)


def _answers(port: int) -> bool:
    with suppress(OSError), socket.create_connection((_HOST, port), timeout=1):
        return True
    return False
