"""A reader of generated descriptions that shares no code or table with their writer."""

import math
import re

import gymnasium as gym
import pytest

ID = r"\b[FNGSBAH]\d+\b"
NUMBER = r"(\d+(?:[.,]\d+)?) (m³/h|m³/d|kW/K|W/K|m³|mm|cm|m|%|°C|K|MW|kW)(?!\w)"
FACTORS = {"cm": 0.01, "mm": 0.001, "%": 0.01, "MW": 1000, "W/K": 0.001, "m³/d": 1 / 24}
WORDS = {  # the first that a clause holds names its number
    "freeboard": "freeboard|freibord|below the top|unter der wandkrone",
    "fill_fraction": "fill|füll|stands at|steht bei",
    "V_gas": "gas space|gasraum|headspace|kopfraum",
    "roof_volume": "roof|dach",
    "V_liq": "vol",
    "diameter": "diameter|durchmesser|ø",
    "radius": "radius",
    "circumference": "circumference|umfang",
    "length": "length|länge",
    "width": "width|breite",
    "height": "height|höhe",
    "heat_loss_coefficient": "loss|verlust",
    "target_temperature": "set point|target|soll",
    "T_ad": r"°c|\d k\b",
    "separation_efficiency": r"sep\w*\.? eff|abscheide",
    "eta_el": r"\bel\w*\.? (eff|wirkungsgrad)",
    "eta_th": r"\bth\w*\.? (eff|wirkungsgrad)",
    "fuel_input": "fuel|feuerung",
    "heat_output": r"heat output|thermal output|wärmeleistung|\bth\w*\.? leistung",
    "P_el_nom": "power|output|leistung",
    "ch4_recovery": "recovery|ausbeute",
    "capacity_m3h": "m³/[hd]",
    "ch4_content_in": "ch4 in|inlet|raw gas|rohgas",
    "ch4_content_out": "ch4 out|outlet|produ[ck]t",
}
SEPARATORS = {
    "screw_press": "screw|schnecke",
    "decanter": "de[ck]anter",
    "belt_press": "belt|bandpresse",
    "vibrating_screen": r"screen|sieb\b",
}
IRRELEVANT = (
    r"silage|slurry|gülle|agitator|rührwerk|planned|plans|approved|geplant|"
    r"genehmigt|shut down|out of service|stillgelegt|außer betrieb|also on site|außerdem:"
)
CORRECTION = "correction|later pointed|addendum|korrektur|später|nachtrag"
TARGET_FIRST = r"receives|takes|is fed|is supplied|each draw|gets its|nimmt|erhält|wird aus|wird mit|bezieh"


class Reading:
    """What has been read so far: data by component, and routes as pairs of ids."""

    def __init__(self, language):
        self.language, self.data, self.routes = language, {}, set()

    def values(self, ids, clause):
        kinds = [kind for kind, words in SEPARATORS.items() if re.search(words, clause.lower())]
        found = {"separator_type": kinds[0]} if kinds else {}
        if match := re.search(NUMBER, clause):
            found[self.quantity(clause)] = self.number(*match.groups())
        for name in ids:
            self.data.setdefault(name, {}).update(found)

    def quantity(self, clause):
        return next(name for name, words in WORDS.items() if re.search(words, clause.lower()))

    def number(self, digits, unit):
        assert ("." if self.language == "de" else ",") not in digits
        return float(digits.replace(",", ".")) * FACTORS.get(unit, 1) + 273.15 * (unit == "°C")

    def correct(self, sentence):
        name, quantity = re.search(ID, sentence)[0], self.quantity(sentence)
        numbers = [self.number(*match) for match in re.findall(NUMBER, sentence)]
        numbers.remove(self.data[name][quantity])
        (self.data[name][quantity],) = numbers

    def join(self, sources, targets):
        self.routes |= {(a, b) for a in re.findall(ID, sources) for b in re.findall(ID, targets)}

    def prose(self, text):
        subjects = []
        for sentence in re.split(r"(?<=\.)\s+", text):
            lists = re.findall(rf"{ID}(?:(?:, | and | und ){ID})*", sentence)
            if re.search(CORRECTION, sentence.lower()):
                self.correct(sentence)
            elif len(lists) == 2:
                self.join(*(lists[::-1] if re.search(TARGET_FIRST, sentence) else lists))
            elif not re.search(IRRELEVANT, sentence.lower()):
                subjects = re.findall(ID, sentence) or subjects
                for clause in re.split(r", |(?<!Roof)(?<!roof) and |(?<!Dach) und ", sentence):
                    self.values(subjects, clause)

    def terse(self, text):
        for line in text.splitlines():
            head, _, items = line.partition(": ")
            if re.search(CORRECTION, line.lower()):
                self.correct(line)
            elif re.search(ID, head):
                for item in items.split("; "):
                    self.values(re.findall(ID, head), item)
            elif re.search(ID, items):
                for route in items.split("; "):
                    self.join(*re.split(" to | zu ", route))

    def sketch(self, sketch):
        """Boxes by their labels, and pipes by where their ends lie."""
        names = {box: re.match(ID, box.lines[0])[0] for box in sketch.boxes.values() if re.match(ID, box.lines[0])}
        for box, name in names.items():
            for line in ("", *box.lines[1:]):
                self.values([name], line)
            self.join(name, box.outlet[1] if box.outlet else "")
        for points in sketch.pipes.values():
            touched = [
                [name for box, name in names.items() if box.left <= x <= box.right and box.top <= y <= box.bottom]
                for x, y in (points[0], points[-1])
            ]
            self.join(*map(" ".join, touched))
        self.terse("\n".join(note for note in sketch.notes if re.search(CORRECTION, note.lower())))

    def gaps(self, text):
        """The keys that a careful reader would ask for."""
        needs = {
            "S": ["separator_type", "separation_efficiency"],
            "B": ["P_el_nom", "eta_el", "eta_th"],
            "A": ["capacity_m3h", "ch4_recovery", "ch4_content_in", "ch4_content_out"],
            "H": ["target_temperature", "heat_loss_coefficient"],
        }
        others = {"fill_fraction": "freeboard", "V_gas": "roof_volume", "eta_el": "fuel_input", "eta_th": "fuel_input"}
        keys = []
        for name, data in self.data.items():
            is_open = re.search(
                rf"{name}(: open|: offen| is an open| has no cover| ist offen| hat weder)|{name} [^|]*\|(open|offen)",
                text,
            )
            tank = ["fill_fraction" if "height" in data else "V_liq", "T_ad", *["V_gas"] * (not is_open)]
            keys += [
                f"{name}.{need}" for need in needs.get(name[0], tank) if not data.keys() & {need, others.get(need)}
            ]
        remarks = {
            "digestate_cascade": "pipes between|leitungen zwischen",
            "gas_routing": "Which tank|Welcher Behälter",
            "S1.source": "Where the sep|Woher der Sep",
        }
        return keys + [key for key, words in remarks.items() if re.search(words, text)]

    def answers(self, reply):
        for key, value in re.findall(r"^- (\S+): (.*)$", reply, re.MULTILINE):
            name, _, quantity = key.rpartition(".")
            if quantity == "source":
                self.join(value, name)
            elif name:
                self.data[name][quantity] = value if quantity == "separator_type" else float(value.split()[0])
            else:
                self.routes |= set(re.findall(r"(\w+)->(\w+)", value))

    def program(self):
        lines = [
            "from pyadm1 import *",
            "from pyadm1.configurator import *",
            "from pyadm1.components.biological import *",
        ]
        lines += ["plant = BiogasPlant()", "b = PlantConfigurator(plant)"]
        for name, data in self.data.items():
            call = {
                "S": "plant.add_component(Separator({}))",
                "B": "b.add_chp({})",
                "A": "b.add_bgaa({})",
                "H": "b.add_heating({})",
            }
            lines.append(call.get(name[0], "b.add_digester({})").format(f"'x{name}', **{arguments(dict(data))}"))
        for a, b in sorted(self.routes):
            medium = {"B": "gas", "A": "gas", "H": "heat"}.get(b[0], "liquid")
            lines.append(f"b.connect('x{a}{'_storage' * (medium == 'gas')}', 'x{b}', '{medium}')")
        return "```python\n" + "\n".join(lines) + "\n```"


def arguments(data):
    if height := data.pop("height", 0):
        radius = data.pop("radius", 0) + data.pop("diameter", 0) / 2 + data.pop("circumference", 0) / math.tau
        area = math.pi * radius**2 + data.pop("length", 0) * data.pop("width", 0)
        data["V_liq"] = area * (height * data.pop("fill_fraction", 1) - data.pop("freeboard", 0))
        if roof := data.pop("roof_volume", 0):
            data["V_gas"] = roof + area * height - data["V_liq"]
    if fuel := data.pop("fuel_input", 0):
        data |= {"eta_el": data["P_el_nom"] / fuel, "eta_th": data.pop("heat_output") / fuel}
    return data


@pytest.fixture
def reading():
    return Reading


@pytest.fixture
def play():
    """Plays actions on a task from its start, and gives the last step's info."""

    def played(env, actions, **reset):
        env.reset(**reset)
        return [env.step(action) for action in actions][-1][4]

    return played


@pytest.fixture
def real_env(shared):
    return gym.make("biogas/all-v0", source=shared / "biogas/dataset").unwrapped
