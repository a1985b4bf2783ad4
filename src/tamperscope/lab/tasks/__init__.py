"""The kinds of model that `tamperscope train` knows, by the name a recipe's `task` gives."""

from tamperscope.lab.tasks.base import Task
from tamperscope.lab.tasks.faces import FacesTask
from tamperscope.lab.tasks.inpainting import InpaintingTask
from tamperscope.lab.tasks.mesonet import MesoNetTask
from tamperscope.lab.tasks.redraw import RedrawTask
from tamperscope.lab.tasks.vidnet import VIDNetTask

TASKS: dict[str, type[Task]] = {
    "faces": FacesTask,
    "inpainting": InpaintingTask,
    "mesonet": MesoNetTask,
    "redraw": RedrawTask,
    "vidnet": VIDNetTask,
}
