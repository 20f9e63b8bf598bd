import itertools

import gymnasium as gym
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Bbox

from assaygym.tasks.biogas._telling import documents
from assaygym.tasks.task import Attachment


@pytest.fixture
def sketches(monkeypatch):
    def drawn(seeds, **options):
        found = []
        monkeypatch.setattr(documents, "as_png", lambda sketch: found.append(sketch) or Attachment("", "", b""))
        env = gym.make("biogas/all-v0", salt=f"sketches {seeds}", **options)
        for seed in seeds:
            env.reset(seed=seed)
        assert len(found) == len(seeds)
        return found

    return drawn


def outline(box):
    return Bbox.from_bounds(box.left, box.top, box.width, box.height)


@pytest.mark.parametrize("count", [1, pytest.param(10, marks=pytest.mark.slow)])
@pytest.mark.parametrize("level", [1, 2, 3])
@pytest.mark.parametrize(("language", "style"), [("en", "prose"), ("de", "prose"), ("de", "terse")])
def test_no_label_overlaps_another_or_a_line_or_the_edge(language, style, level, count, sketches):
    for sketch in sketches(range(count), modality="image", language=language, style=style, level=level):
        figure = Figure(figsize=(sketch.width / 100, sketch.height / 100), dpi=100)
        renderer = FigureCanvasAgg(figure).get_renderer()
        sketch.draw(figure)
        (axes,) = figure.axes
        labels = [text.get_window_extent(renderer) for text in axes.texts]
        lines = [patch.get_transform().transform_path(patch.get_path()) for patch in axes.patches]
        assert not any(first.overlaps(second) for first, second in itertools.combinations(labels, 2))
        assert not any(line.intersects_bbox(label, filled=False) for line in lines for label in labels)
        assert all(figure.bbox.contains(*corner) for label in labels for corner in label.corners())


@pytest.mark.parametrize("count", [25, pytest.param(500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("level", [1, 2, 3])
def test_pipes_avoid_the_tanks_and_meet_only_where_they_cross(level, count, sketches):
    for sketch in sketches(range(count), modality="image", level=level):
        boxes = [outline(box) for box in sketch.boxes.values()]
        assert not any(first.overlaps(second) for first, second in itertools.combinations(boxes, 2))
        paths = [Path(points) for points in sketch.pipes.values()]
        assert not any(path.intersects_bbox(box.padded(-1), filled=False) for path in paths for box in boxes)
        assert all(0 < x < sketch.width for path in paths for x, _ in path.vertices)
        for path, other in itertools.permutations(paths, 2):
            corners = [Bbox([corner - 2, corner + 2]) for corner in path.vertices]
            assert not any(other.intersects_bbox(corner, filled=False) for corner in corners)


def test_the_pdf_holds_the_whole_description_within_its_pages(monkeypatch):
    pages = []
    save = PdfPages.savefig
    monkeypatch.setattr(PdfPages, "savefig", lambda self, figure: (pages.append(figure), save(self, figure)))
    options = {"level": 3, "language": "de", "salt": "pages"}
    gym.make("biogas/specified-v0", modality="pdf", **options).reset(seed=0)
    env = gym.make("biogas/specified-v0", **options).unwrapped
    env.reset(seed=0)
    lines = [(page, text) for page in pages[:-1] for text in page.texts[1:]]
    assert " ".join(text.get_text() for _, text in lines).split() == env.task.point.content.split()
    for page, text in lines:
        extent = text.get_window_extent(FigureCanvasAgg(page).get_renderer())
        assert extent.x1 < page.bbox.x1 and extent.y0 > 0


COLOURS = {"missing": (0xD6, 0x27, 0x28), "wrong": (0xF0, 0x8C, 0x00), "invented": (0x9C, 0x27, 0xB0)}


def marks_in(image):
    panels = image[: int(0.78 * len(image))]
    return [name for name, colour in COLOURS.items() if np.all(panels == colour, axis=-1).any()]


@pytest.mark.parametrize(
    ("mistake", "marks"),
    [(None, []), ("omits-pipe", ["missing"]), ("celsius", ["wrong"]), ("models-pit", ["invented"])],
)
def test_render_marks_each_kind_of_fault_in_its_own_colour(mistake, marks, play):
    env = gym.make("biogas/specified-v0", render_mode="rgb_array").unwrapped
    env.reset(seed=0)
    play(env, env.mistakes()[mistake] if mistake else env.solution(), seed=0)
    assert marks_in(env.render()) == marks


@pytest.mark.filterwarnings("error")
def test_render_takes_any_name_and_a_missing_plant(play):
    env = gym.make("biogas/specified-v0", render_mode="rgb_array").unwrapped
    env.reset(seed=0)
    before = env.render()
    odd = "name = '$\\\\frac{$\\x1b\\ud800發酵' * 99\nbuilder.add_heating(name)\nbuilder.connect(name, name, name)\n"
    play(env, [env.solution()[-1].replace("plant.initialize()", odd)], seed=0)
    assert marks_in(env.render()) == ["invented"]
    play(env, ["no program"], seed=0)
    assert env.render().shape == before.shape
