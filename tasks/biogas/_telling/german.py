"""The German wording, in the form of the English.

A noun starts with its gender. "~" is an adjective's ending, and "*" the ending that a weak noun takes as an object.
"""

from collections.abc import Mapping

NOUNS: Mapping[str, tuple[str, ...]] = {
    "V_liq": ("Nutzvol.", "n Nutzvolumen", "n Flüssigvolumen"),
    "diameter": ("Ø", "m Innendurchmesser", "m Durchmesser"),
    "radius": ("Radius", "m Innenradius"),
    "circumference": ("Umfang", "m Innenumfang"),
    "length": ("Länge", "f licht~ Länge"),
    "width": ("Breite", "f licht~ Breite"),
    "height": ("Höhe", "f Wandhöhe", "f Höhe"),
    "fill_fraction": ("Füllgrad", "m Füllgrad", "m Füllstand"),
    "freeboard": ("Freibord", "m Freibord"),
    "V_gas": ("Gasraum", "m Gasraum", "m gesamt~ Gasraum"),
    "roof_volume": ("Dachvol.", "n Dachvolumen", "n Dachvolumen über der Wandkrone"),
    "T_ad": ("Temp.", "f Temperatur", "f Betriebstemperatur"),
    "P_el_nom": ("el. Leistung", "f elektrisch~ Leistung", "f elektrisch~ Nennleistung"),
    "eta_el": ("el. Wirkungsgrad", "m elektrisch~ Wirkungsgrad"),
    "eta_th": ("th. Wirkungsgrad", "m thermisch~ Wirkungsgrad"),
    "heat_output": ("th. Leistung", "f Wärmeleistung", "f thermisch~ Leistung"),
    "fuel_input": ("Feuerungsleistung", "f Feuerungswärmeleistung"),
    "capacity_m3h": ("Rohgas", "f Rohgaskapazität", "m Rohgasdurchsatz"),
    "ch4_recovery": ("CH4-Ausbeute", "f Methanausbeute"),
    "ch4_content_in": ("CH4 Rohgas", "m Methangehalt im Rohgas"),
    "ch4_content_out": ("CH4 Produktgas", "m Methangehalt im Produktgas"),
    "separation_efficiency": ("Abscheidegrad", "m Abscheidegrad"),
    "target_temperature": ("Sollwert", "f Solltemperatur"),
    "heat_loss_coefficient": ("Verlustkoeff.", "m Wärmeverlustkoeffizient*"),
}

PHRASES: Mapping[str, tuple[str, ...]] = {
    "and": ("und",),
    "each": ("[|, jeweils]",),
    "title": ("Biogasanlage",),
    "digester": ("m Fermenter", "m Hauptfermenter"),
    "post_digester": ("m Nachgärer", "m Nachgärbehälter"),
    "store": ("n Gärrestlager", "n Gärproduktlager"),
    "separator": ("m Separator[|en]",),
    "chp": ("n BHKW", "n Blockheizkraftwerk[|e]"),
    "upgrading": ("f Gasaufbereitung[|en]", "f Aufbereitungsanlage[|n]"),
    "heating": ("m Heizkreis[|e]",),
    "screw_press": ("f Schneckenpresse", "f Pressschnecke"),
    "decanter": ("m Dekanter", "f Dekanterzentrifuge"),
    "belt_press": ("f Siebbandpresse", "f Bandpresse"),
    "vibrating_screen": ("n Schwingsieb", "n Vibrationssieb"),
    # Prose.
    "opening": (
        "Diese landwirtschaftliche Biogasanlage wird mit Maissilage und Rindergülle betrieben.",
        "Die Anlage gehört einer Agrargenossenschaft und vergärt Gülle zusammen mit Maissilage.",
        "Die folgenden Angaben stammen von der Begehung einer Hofbiogasanlage.",
        "Beschrieben wird eine Nassvergärungsanlage in ihrem heutigen Zustand.",
    ),
    "feeding": (
        "Ein Feststoffdosierer fördert täglich {silage} t Silage in {ids}; dazu kommen {slurry} m³ Gülle aus einer "
        "Vorgrube mit {pit} m³ Inhalt.",
        "Die Gülle wird in einer {pit} m³ großen Vorgrube gesammelt. Pro Tag gelangen {slurry} m³ davon in {ids}, "
        "zusammen mit {silage} t Silage aus dem Feststoffdosierer.",
        "Die Tagesration von {silage} t Silage und {slurry} m³ Gülle erreicht {ids} über einen Feststoffeintrag und "
        "eine Vorgrube ({pit} m³).",
    ),
    "has": (
        "{subject} [hat|haben jeweils] {data}.",
        "{subject} [ist|sind jeweils] auf {data} ausgelegt.",
        "Laut Datenblatt [hat|haben] {subject} [|jeweils ]{data}.",
        "{subject} [weist|weisen jeweils] {data} auf.",
    ),
    "exists": ("Zur Anlage [gehört|gehören] {subject}.", "Auf dem Gelände [befindet|befinden] sich auch {subject}."),
    "is": ("{the_noun} beträgt [|jeweils ]{value}", "{the_noun} liegt [|jeweils ]bei {value}"),
    "is:T_ad": ("im Behälter herrschen [|jeweils ]{value}", "der Inhalt ist [|jeweils ]{value} warm"),
    "is:fill_fraction": (
        "befüllt wird [|jeweils ]zu {value}",
        "der Flüssigkeitsspiegel steht bei {value} der Wandhöhe",
    ),
    "is:freeboard": ("der Flüssigkeitsspiegel liegt {value} unter der Wandkrone",),
    "is:V_gas": ("Dach und Kopfraum fassen zusammen [|je ]{value} Gas",),
    "is:roof_volume": ("[das|jedes] Dach fasst oberhalb der Wandkrone {value}",),
    "open": (
        "{ids} [ist|sind] offen; Gas wird dort nicht erfasst.",
        "{ids} [hat|haben] weder eine Abdeckung noch einen Gasanschluss.",
    ),
    "separator_type": ("{subject} ist {type}.", "Als Separator {ids} dient {type}."),
    "pipe": (
        "Der Gärrest fließt von {sources} in {target}.",
        "{target} nimmt den Überlauf von {sources} auf.",
        "Aus {sources} wird das Material nach {target} gepumpt.",
        "{sources} [gibt seinen|geben ihren] Ablauf an {target} ab.",
    ),
    "return": (
        "Ein Teil des Gärrests wird von {sources} nach {target} rezirkuliert.",
        "Eine Rückführleitung verläuft von {sources} zurück zu {target}.",
        "{target} erhält außerdem Rezirkulat aus {sources}.",
    ),
    "separator_in": (
        "{target} wird aus {sources} beschickt.",
        "Gärrest aus {sources} wird dem Separator {target} zugeführt.",
    ),
    "separator_out": (
        "Die Flüssigphase aus {sources} gelangt in {target}.",
        "{target} nimmt die flüssige Phase von {sources} auf.",
    ),
    "hauled": ("Beide Phasen aus {ids} werden abgefahren.", "Von {ids} fließt nichts in die Behälter zurück."),
    "gas": (
        "Das Gas aus {sources} geht an {target}.",
        "{target} wird mit Gas aus {sources} versorgt.",
        "Eine Gasleitung führt von {sources} zu {target}.",
    ),
    "gas_shared": (
        "{sources} [speist eine|speisen eine gemeinsame] Gasleitung, die {target} gleichermaßen versorgt.",
        "{target} beziehen jeweils Gas aus [{sources}|jedem der Behälter {sources}].",
    ),
    "heat": ("{target} bezieht seine Wärme von {sources}.", "Die Abwärme von {sources} wird in {target} eingespeist."),
    "flares": (
        "[Der|Jeder] Gasverbraucher hat eine eigene Notfackel.",
        "Fällt [der|ein] Gasverbraucher aus, verbrennt seine eigene Fackel das Gas.",
    ),
    "unknown:digestate_cascade": ("Die Gärrestleitungen zwischen den Behältern sind nicht dokumentiert.",),
    "unknown:gas_routing": ("Welcher Behälter welchen Gasverbraucher versorgt, ist nicht dokumentiert.",),
    "unknown:source": ("Woher der Separator beschickt wird, ist nicht dokumentiert.",),
    "correction": (
        "Korrektur zu den obigen Angaben: Bei {id} beträgt {the_noun} {new}, nicht {old}.",
        "Der Betreiber wies später darauf hin, dass die Angabe {old} für {id} veraltet ist; {the_noun} beträgt jetzt "
        "{new}.",
        "Nachtrag: Nur bei {id} liegt {the_noun} bei {new} statt bei {old}.",
    ),
    "agitators": (
        "Paddelrührwerke mit 15 kW durchmischen die Fermenter.",
        "In jedem Behälter arbeiten zwei Tauchmotorrührwerke.",
    ),
    "condensate": (
        "Das Kondensat der Gasleitungen läuft in einen Schacht.",
        "Am tiefsten Punkt der Gasleitung sitzt ein Kondensatschacht.",
    ),
    "silo": (
        "Die Silage lagert in einem Fahrsilo, dessen Sickersaft in eine Grube mit 40 m³ läuft.",
        "An der Einfahrt liegen eine Fahrzeugwaage und ein Fahrsilo mit drei Kammern.",
    ),
    "gas_cleaning": (
        "Vor der Nutzung wird das Gas gekühlt und über einen Aktivkohlefilter geleitet.",
        "Zur Entschwefelung bläst ein kleines Gebläse Luft ein.",
    ),
    "pumps": (
        "Eine zentrale Pumpstation fördert die Flüssigkeiten.",
        "Die Pumpen stehen in einem Container zwischen den Behältern.",
    ),
    "planned_store": (
        "Ein weiteres Gärrestlager mit {size} m³ ist genehmigt, aber noch nicht gebaut.",
        "Für das kommende Jahr ist ein zusätzliches Lager mit {size} m³ geplant.",
    ),
    "retired_chp": (
        "Ein altes BHKW mit {size} kW ist endgültig stillgelegt und abgeklemmt.",
        "Der erste Motor ({size} kW) ist außer Betrieb und soll abgebaut werden.",
    ),
    # Notes and labels.
    "label:open": ("offen",),
    "label:liquid": ("Gärrest",),
    "label:gas": ("Gas",),
    "label:heat": ("Wärme",),
    "label:to": ("zu",),
    "label:from": ("von",),
    "label:to_each": ("jeweils zu",),
    "label:feeder": ("Dosierer",),
    "label:pit": ("Vorgrube",),
    "label:flare": ("mit Notfackel",),
    "label:other": ("außerdem",),
    "label:feed": ("{silage} t/d Maissilage über Dosierer, {slurry} m³/d Gülle aus Vorgrube ({pit} m³)",),
    "label:correction": ("Korrektur zu {id}: {noun} {new} statt {old}.",),
    "label:agitators": ("Paddelrührwerke",),
    "label:condensate": ("Kondensatschacht",),
    "label:silo": ("Fahrsilo mit Sickersaftgrube",),
    "label:gas_cleaning": ("Aktivkohlefilter",),
    "label:pumps": ("Pumpstation",),
    "label:planned_store": ("Lager mit {size} m³ (geplant)",),
    "label:retired_chp": ("altes BHKW mit {size} kW (stillgelegt)",),
    "label:legend": ("Blaue Pfeile sind Gärrestleitungen; sich kreuzende Leitungen sind nicht verbunden.",),
}
