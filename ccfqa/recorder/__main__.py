import sys

import uvicorn

from ccfqa.recorder.app import create
from ccfqa.stages.build import Build
from ccfqa.workspace import Workspace

build = Build(Workspace(sys.argv[1]))
# No access log: an invitation's address is its secret.
uvicorn.run(create(build), host="127.0.0.1", port=build.settings.services.recorder_port, access_log=False)
