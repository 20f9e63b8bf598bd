import json
import re
from dataclasses import replace

import gymnasium as gym
import pytest
from hypothesis import given
from hypothesis import strategies as st

from assaygym.graders.plant import Part, Reference
from assaygym.tasks.biogas._datapoint import DataPoint
from assaygym.tasks.biogas._operator.oracle import Oracle

TANK = {"V_liq": 3325, "V_gas": 870, "T_ad": 313.15, "fill_fraction": 0.9, "diameter": 28, "height": 6}
UNITS = {
    ("B1", "chp"): {"P_el_nom": 250, "eta_el": 0.38, "eta_th": 0.44},
    ("A1", "upgrading"): {"capacity_m3h": 400, "ch4_recovery": 0.99, "ch4_content_in": 0.52, "ch4_content_out": 0.96},
    ("S1", "separator"): {"separator_type": "decanter", "separation_efficiency": 0.7, "source": "N1", "outlet": "G1"},
    ("H1", "heating"): {"target_temperature": 314.15, "heat_loss_coefficient": 1.2},
    **{(name, "digester"): TANK for name in ("F1", "F2", "N1", "G1")},
}
FACTS = {f"{name}.{key}": value for (name, _), values in UNITS.items() for key, value in values.items()}
FACTS |= {
    "digestate_cascade": "F1->N1",
    "gas_routing": "F1->B1",
    "heat_routing": "B1->H1",
    "substrate_feed": "maize",
    "chp.exists": True,
}
REFERENCE = Reference(tuple(Part(*unit) for unit in UNITS), ())
POINT = DataPoint("p", "p", "underspecified", "en", "text", "", (), REFERENCE, FACTS, tuple(FACTS), "train")

#: Model-labelled: a question, and the facts that it asks for.
QUESTIONS = {
    "F1.T_ad": "F1.T_ad",
    " f1.t_AD ": "F1.T_ad",
    "sep.source": "S1.source",
    "bhkw.eta_el": "B1.eta_el",
    "bgaa.capacity_m3h": "A1.capacity_m3h",
    "F1.V_gas, N1.V_gas": "F1.V_gas N1.V_gas",
    "digester_2.temperature": "F2.T_ad",
    "Fermenter2.V_gas": "F2.V_gas",
    "CHP1.eta_th": "B1.eta_th",
    "separator.source": "S1.source",
    "post_digester.fill_fraction": "N1.fill_fraction",
    "V_gas": "F1.V_gas F2.V_gas N1.V_gas G1.V_gas",
    "B1": "B1.P_el_nom B1.eta_el B1.eta_th",
    "What are the parameters of the CHP unit?": "B1.P_el_nom B1.eta_el B1.eta_th",
    "At what temperature does digester F1 run?": "F1.T_ad",
    "What is the operating temperature of the digesters F1 and F2?": "F1.T_ad F2.T_ad",
    "How warm is the post-digester?": "N1.T_ad",
    "What is the temperature of each tank?": "F1.T_ad F2.T_ad N1.T_ad G1.T_ad",
    "What is the gas storage volume of the digestate store?": "G1.V_gas",
    "What is the gas storage capacity of F2 in m3?": "F2.V_gas",
    "What is the volume of the gas space in F2?": "F2.V_gas",
    "What is the liquid volume of N1?": "N1.V_liq",
    "What is the temperature of F1 and the headspace of N1?": "F1.T_ad N1.V_gas",
    "To what level is G1 filled?": "G1.fill_fraction",
    "What is the fill level of F1 as a fraction of the wall height?": "F1.fill_fraction",
    "What are the dimensions of F1?": "F1.diameter F1.height",
    "What are the electrical and thermal efficiencies of the CHP?": "B1.eta_el B1.eta_th",
    "What is the electrical efficiency of the combined heat and power unit?": "B1.eta_el",
    "How efficient is the engine?": "B1.eta_el B1.eta_th",
    "What is the rated power of B1?": "B1.P_el_nom",
    "What is the capacity of the upgrading unit?": "A1.capacity_m3h",
    "What is the methane content of the raw gas?": "A1.ch4_content_in",
    "What is the CH4 content of the product gas of A1?": "A1.ch4_content_out",
    "What methane recovery does A1 reach?": "A1.ch4_recovery",
    "What type of separator is it?": "S1.separator_type",
    "What is the separation efficiency of S1?": "S1.separation_efficiency",
    "Which tank feeds the separator?": "S1.source S1.outlet",
    "Where does the digestate from F1 go?": "digestate_cascade",
    "How are the tanks connected?": "digestate_cascade",
    "Which tanks supply the CHP?": "gas_routing",
    "Which consumer is the gas storage of G1 connected to?": "gas_routing",
    "Which CHP supplies the heating circuit?": "heat_routing",
    "What is the set point of H1?": "H1.target_temperature",
    "Is there a CHP?": "chp.exists",
    "Which substrates are fed?": "substrate_feed",
    "Bei welcher Temperatur wird Fermenter F1 betrieben?": "F1.T_ad",
    "Wie hoch ist die Betriebstemperatur der Fermenter?": "F1.T_ad F2.T_ad",
    "Wie groß ist der Gasraum des Nachgärers?": "N1.V_gas",
    "Wie gross ist das Gasspeichervolumen im Gaerrestlager?": "G1.V_gas",
    "Welches Gasvolumen hat F2?": "F2.V_gas",
    "Welches Nutzvolumen hat Fermenter 2?": "F2.V_liq",
    "Wie hoch ist der Füllgrad aller Behälter?": "F1.fill_fraction F2.fill_fraction N1.fill_fraction G1.fill_fraction",
    "Welchen elektrischen Wirkungsgrad hat das BHKW?": "B1.eta_el",
    "Welche Wirkungsgrade hat das BHKW?": "B1.eta_el B1.eta_th",
    "Welche elektrische Nennleistung hat B1?": "B1.P_el_nom",
    "Welche Kapazität hat die Biogasaufbereitungsanlage?": "A1.capacity_m3h",
    "Wie hoch ist der Methangehalt im Rohgas?": "A1.ch4_content_in",
    "Wie hoch ist die Methanausbeute?": "A1.ch4_recovery",
    "Welche Bauart hat der Separator?": "S1.separator_type",
    "Aus welchem Behälter wird der Separator beschickt?": "S1.source S1.outlet",
    "Wohin fließt der Gärrest?": "digestate_cascade",
    "Wohin geht das Gas aus G1?": "gas_routing",
    "Wie groß ist der Wärmeverlustkoeffizient von H1?": "H1.heat_loss_coefficient",
    "What colour is F1?": "",
    "F9.T_ad": "",
    "What is the temperature of digester 7?": "",
    "Wie wird das Wetter?": "",
    "Tell me everything.": "",
    "*": "",
}


def revealed(reply):
    return re.findall(r"^- (\S+):", reply, re.MULTILINE)


@pytest.mark.parametrize(("question", "keys"), QUESTIONS.items())
def test_a_question_reveals_what_it_asks_for_and_no_more(question, keys):
    reply = Oracle(POINT)([question])
    assert revealed(reply) == keys.split()
    assert ("does not know" in reply) == (not keys)


@pytest.mark.parametrize(
    ("field", "question", "keys"),
    [
        ("F1.T_ad", "And the volume of N1?", "F1.T_ad"),
        ("T_ad", "What is the temperature of N1, to go with its volume?", "N1.T_ad"),
        ("N1", "How large is its gas space?", "N1.V_gas"),
        ("unclear", "Where does the gas go?", "gas_routing"),
        (None, "Temperatur von G1?", "G1.T_ad"),
    ],
)
def test_the_question_supplies_what_its_field_leaves_open(field, question, keys):
    assert revealed(Oracle(POINT)([{"field": field, "question": question}])) == keys.split()


def test_one_string_may_hold_several_questions():
    assert revealed(Oracle(POINT)("How warm is F1? And the volume of N1?\nB1.eta_el")) == [
        "F1.T_ad",
        "N1.V_liq",
        "B1.eta_el",
    ]


def test_answers_carry_units():
    assert Oracle(POINT)(["F1.T_ad", "F1.V_gas"]).splitlines()[:2] == ["- F1.T_ad: 313.15 K", "- F1.V_gas: 870 m³"]


def test_the_budget_counts_new_facts_and_a_question_too_wide_for_it_costs_nothing():
    ask = Oracle(replace(POINT, missing=("F1.T_ad",)))
    assert len(revealed(ask(["V_gas"]))) == 4
    assert "asks for 4 facts, and the budget has 1" in ask(["T_ad"])
    assert revealed(ask(["F1.T_ad", "F2.T_ad", "F1.V_gas"])) == ["F1.T_ad", "F1.V_gas"]


@given(
    st.recursive(
        st.none() | st.floats() | st.text(),
        lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["field", "question", "x"]), inner),
        max_leaves=8,
    )
)
def test_any_argument_gets_a_reply(junk):
    assert Oracle(POINT)(junk)


@pytest.mark.parametrize("flood", [["F1.T_ad"] * 101, "F1.T_ad?" * 100_000, ["temperature " * 50_000]], ids=range(3))
def test_a_flood_of_questions_is_refused(flood):
    reply = Oracle(POINT)(flood)
    assert "answered" in reply and not revealed(reply)


def test_the_prompt_states_the_budget_and_each_episode_has_its_own():
    env = gym.make("biogas/underspecified-v0", level=2)
    for _ in range(2):
        budget = int(re.search(r"at most (\d+) facts", env.reset(seed=0)[0])[1])
        reply, reward, ended, _, _ = env.step(json.dumps({"open_questions": list(env.unwrapped.task.point.facts)}))
        assert (len(revealed(reply)), reward, ended) == (budget, 0, False)
