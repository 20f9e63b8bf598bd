"""Made-up optical glasses that lie where real ones do on the glass map."""

import math
from dataclasses import dataclass

from ...draws import Draws

#: Wavelengths of the Fraunhofer lines that define a glass's index, Abbe number and partial dispersion.
G_LINE_UM, F_LINE_UM, D_LINE_UM, C_LINE_UM = 0.4358, 0.4861, 0.5876, 0.6563


@dataclass(frozen=True)
class Glass:
    index: float
    abbe_number: float
    anomaly: float  # how far the partial dispersion of the g and F lines lies from that of normal glasses

    @property
    def name(self) -> str:
        """The international glass code: 517642 has an index of 1.517 and an Abbe number of 64.2."""
        return f"G{round(1000 * self.index) - 1000}{round(10 * self.abbe_number)}"

    @property
    def cauchy(self) -> list[float]:
        g, f, d, c = (1 / (line * line) for line in (G_LINE_UM, F_LINE_UM, D_LINE_UM, C_LINE_UM))
        spread = (self.index - 1) / self.abbe_number
        partial = 0.6438 - 0.001682 * self.abbe_number + self.anomaly  # Schott's normal line
        third = spread * (partial / (g - f) - 1 / (f - c)) / (g - c)
        second = spread / (f - c) - third * (f + c)
        return [round(self.index - (second + third * d) * d, 5), round(second, 7), round(third, 8)]


def draw_glass(rng: Draws, place: int, count: int) -> Glass:
    """A glass from its own slice of the glass map, which runs from dense flints to fluor crowns."""
    lowest, highest = (1 / (1 / 23 - (1 / 23 - 1 / 82) * math.sqrt(edge / count)) for edge in (place, place + 1))
    abbe_number = rng.decimal(round(lowest, 1), round(highest, 1) - 0.1, digits=1)
    least_index, most_index = 1.44 + 190 / (abbe_number * abbe_number), min(1.92, 2.12 - abbe_number / 140)
    index = rng.decimal(round(least_index, 3), round(most_index, 3), digits=3)
    return Glass(index, abbe_number, rng.decimal(-0.008, 0.025 if abbe_number > 62 else 0.008, digits=3))
