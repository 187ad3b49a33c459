"""The words and codes in a meter file's names, put into one small English vocabulary."""

import re
import unicodedata
from functools import lru_cache

from wattprint.io.tables.names import words

# Each English term with its spellings, without accents, in Dutch, German, French, Spanish,
# Portuguese, Italian and the Nordic languages. An underscore joins a phrase, and a star marks a
# word that is also sought inside compounds. Words with opposite senses, such as the Dutch
# "geleverd", are left out.
GLOSSARY = {
    "import": "imported imports delivered offtake purchased purchase bought buy forward from_grid "
    "from_the_grid afname* afgenomen levering inkoop bezug* bezogen* vom_netz aus_dem_netz "
    "soutirage soutiree soutire achat importee importada importado importacion importacao compra "
    "comprada prelievo prelievi prelevata importata acquistata kop kopt kob kobt kjop kjopt uttag "
    "osto ostettu van_net van_het_net du_reseau de_la_red da_rede dalla_rete fran_natet fra_nettet "
    "pobor pobrana",
    "export": "exported exports returned return received feedin feed_in fed_in sold sell surplus "
    "surplusgeneration reverse to_grid to_the_grid injectie* teruglever* teruglevering* "
    "teruggeleverd* terug retour invoeding einspeisung* einspeise* eingespeist* ins_netz "
    "uberschuss* injection injectee injecte vente exportee exportada exportado exportacion "
    "exportacao vertido vertida excedente excedentes inyeccion inyectada injecao injetada venta "
    "venda immissione immissioni immessa esportata venduta eksport salg solgt sald inmatning* "
    "innmating* leveret_til_net myynti myyty naar_net naar_het_net vers_le_reseau "
    "a_la_red para_a_rede in_rete till_natet til_nettet oddanie oddana",
    "generation": "solar pv generated production produced inverter photovoltaic yield opwek* "
    "opgewekt* opbrengst* productie zon zonnepanelen omvormer erzeugung* erzeugt ertrag* "
    "produktion* photovoltaik* wechselrichter* solaire photovoltaique produite onduleur "
    "generacion generada produccion producida fotovoltaica fotovoltaico producao geracao "
    "produzida produzione prodotta produksjon* solceller solel tuotanto*",
    "consumption": "consumed usage use used consumers verbruik* verbr verbrauch* verbraucht "
    "consommation consommee conso consumo consumos consumida consumata consumi forbrug* forbruk* "
    "forbrukning* anvandning* kulutus*",
    "self": "selfconsumption eigenverbrauch* direktverbrauch* direkt_verbraucht eigen_verbruik "
    "eigenverbruik zelfverbruik autoconsommation autoconsumo autoconsumida autoconsumata "
    "egenforbrug egenforbruk consumed_directly direct_consumption",
    "consumption t1": "general_usage generalusage",
    "consumption t2": "controlled_load controlledload",
    "home": "house household huis woning haus haushalt haushalts maison logement casa hogar "
    "vivienda hus bolig koti",
    "grid": "netz* reseau rede rete elnet nett elnat verkko",
    "net": "netto nette neto saldo",
    "total": "global sum totaal gesamt* summe totale totalt yhteensa subtotal",
    "battery": "batteries batt bat powerwall akku* accu thuisaccu batterij* batterie* bateria "
    "batteria batteri accumulo akun batteriespeicher* stromspeicher* ess",
    "charge": "charged charging stored laden geladen opladen ladung* beladung* gespeichert carga "
    "carica ladning laddning lading opladning lataus",
    "discharge": "discharged discharging ontladen ontlading entladen entladung* entnahme* "
    "decharge descarga scarica afladning urladdning utlading purku",
    "soc": "state_of_charge ladezustand* ladestand* fullstand* laadtoestand laadniveau",
    "power": "vermogen* leistung* puissance potencia potenza effekt teho moc",
    "energy": "energie* energia energi energija arbeit wirkarbeit*",
    "electricity": "electric elec strom* stroom* elektriciteit* elektriciteits electricite "
    "electricidad eletricidade elettricita el sahko sahkon",
    "active": "act actief wirk activa ativa attiva aktiv",
    "apparent": "aprt va kva vah kvah schijnbaar scheinleistung* apparente aparente papp sinsts",
    "meter": "zahler* zaehler* compteur contador contatore maler matare mittari",
    "reading": "value values read waarde wert werte valeur valor valore stand lectura leitura "
    "lettura volume quantity menge maengde mengde maara registado registada",
    "t1": "dal laag hc hchc heures_creuses valle vazio f1",
    "t2": "piek normaal hoog hchp heures_pleines llano cheias f2",
    "t3": "punta ponta f3",
    "reactive": "react var kvar kvarh varh blindleistung* blindarbeit* blindenergie* "
    "blindvermogen* reactief reactiva reativa reattiva reaktiv jalova loisteho inductive "
    "capacitive indutiva capacitiva inductiva",
    "voltage": "volt volts v vrms spanning* spannung* tension tensao tensione spaending spenning "
    "jannite",
    "current": "stromstarke* stroomsterkte* intensity intensite courant corriente corrente "
    "intensidad virta",
    "amperes": "amp amps ampere irms",
    "frequency": "hz freq frequentie frequenz frequence frecuencia frequencia frequenza frekvens",
    "factor": "pf cosphi cos_phi leistungsfaktor* faktor facteur fator fattore",
    "temperature": "temp temperatuur* temperatur* temperatura lampotila* celsius fahrenheit",
    "outdoor": "outside outdoors exterior weather drybulb dry_bulb buiten aussen exterieur "
    "exterieure esterna esterno ute ude utomhus udendors utendors ulko",
    "cost": "costs price prices eur euro euros gbp usd aud chf sek nok dkk pence cent cents "
    "revenue earnings savings compensation kosten* prijs* bedrag preis* betrag cout prix montant "
    "coste costo precio importe custo preco prezzo importo pris kostnad* belob hinta",
    "gas": "gaz erdgas aardgas kaasu therm therms ccf",
    "water": "wasser eau agua acqua vand vann vatten vesi",
    "district": "fernwarme* stadsverwarming fjernvarme* fjarrvarme* kaukolampo*",
    "quality": "qualite qualitat kwaliteit calidad qualidade qualita kvalitet laatu status statut "
    "estado stato etat validatiestatus flag",
    "estimated": "estimate substituted provisional forecast predicted geschat voorlopig "
    "geschatzt ersatzwert estime estimee estimada estimado stimato stimata estimeret estimert "
    "beraknad arvioitu",
    "revision": "revised version updated update modified versie",
    "unit": "units uom unit_of_measure unit_of_measurement eenheid einheit unite unidad unidade "
    "unita enhed enhet maleenhed yksikko yksikkotyyppi",
    "type": "typ tipo soort tyyppi commodity fuel service energieart grandeur",
    "direction": "richting richtung sens sentido verso retning riktning suunta",
    "calendar": "year month week weekday hour minute jaar maand uur jahr monat stunde annee mois "
    "heure ano mes hora anno mese ora ar maned manad vuosi kuukausi leto mesec",
}

# OBIS codes (IEC 62056-61) are quantity.processing.tariff. Each 20 on the quantity is a phase.
_OBIS_QUANTITIES = {
    1: "import",
    2: "export",
    **dict.fromkeys(range(3, 9), "reactive"),
    9: "apparent",
    10: "apparent export",
    11: "amperes",
    12: "voltage",
    13: "factor",
    14: "frequency",
    15: "active",
    16: "net",
}
_OBIS_PROCESSING = {4: "power", 5: "power", 6: "max", 7: "power"}
_OBIS = re.compile(
    r"(?<![\d.])(?:\d[-_]\d+[:_])?(\d\d?)[._]([2-9]|29)[._](\d)(?:[*.]255)?(?![\d.])"
)
_PACKED_OBIS = re.compile(r"(?i)(?<=kwh|.kw|bis)[ _]?([12])([78])([0-4])(?!\d)")
_SIGNS = {
    r"(?i)\b[ap]\+|\+[ap]\b|(?<=grid|ergy)[ _]in(?=$| ?[(\[]|_k?wh?$)": " import ",
    r"(?i)\b[ap]-(?![\w])|(?<!\w)-[ap]\b|(?<=grid|ergy)[ _]out(?![a-z])": " export ",
    r"(?i)\b[rq][ic]?(\+|-(?!\w))|varh[rc]?\b": " reactive ",
    r"(?i)^(w|va|var|v|pf)([123])$": r"\1 l\2",
    r"(?i)(?<![a-z])(pv|bat|battery)(\d)": r"\1 \2",
    r"(?i)[€$£¢]|\b(p|c|ct|kr|ore) ?/ ?kwh": " cost ",
    r"(?i)/ ?m2": " irradiance ",
    r"(?i)(?<![a-z])(m3|ft3|gj|mj|lit(re|er)s?|gal(lons?)?)(?![a-z\d])|[(\[]l[)\]]": " m3 ",
    r"°": " temperature ",
    r"%": " percent ",
}
_LETTERS = str.maketrans({"ø": "o", "Ø": "O", "æ": "ae", "Æ": "Ae", "ß": "ss"})
_LINKS = ("", "s", "e", "n", "en", "es")  # what joins the parts of a compound

_ENGLISH = {
    spelling.rstrip("*"): term for term, known in GLOSSARY.items() for spelling in known.split()
}
_PHRASES = re.compile(
    rf"\b({'|'.join(sorted((s.replace('_', ' ') for s in _ENGLISH if '_' in s), reverse=True))})\b"
)
_PARTS = [s[:-1] for known in GLOSSARY.values() for s in known.split() if s.endswith("*")]
_COMPOUND = re.compile(f"({'|'.join(sorted(_PARTS, key=len, reverse=True))})")


@lru_cache(maxsize=8192)
def terms(name: str) -> tuple[str, ...]:
    """A name in the vocabulary's terms: "Netzbezug" gives grid, import; "2.8.1" export, t1."""
    decomposed = unicodedata.normalize("NFKD", name.translate(_LETTERS))
    name = "".join(letter for letter in decomposed if not unicodedata.combining(letter))
    name = _OBIS.sub(_spelled_obis, _PACKED_OBIS.sub(r" \1.\2.\3", name))
    for pattern, meaning in _SIGNS.items():
        name = re.sub(pattern, meaning, name)
    spelled = _PHRASES.sub(lambda phrase: phrase[0].replace(" ", "_"), " ".join(words(name)))
    parts = [part for word in spelled.split() for part in _parts_of(word)]
    return tuple(" ".join(_ENGLISH.get(part, part) for part in parts).split())


def mentions(name: str, vocabulary: frozenset[str] | set[str]) -> bool:
    return not vocabulary.isdisjoint(terms(name))


def is_obis_code(cell: str) -> bool:
    return bool(_OBIS.fullmatch(cell))


def _parts_of(word: str) -> list[str]:
    parts = _COMPOUND.split(word)
    if word in _ENGLISH or len(parts) == 1:
        return [word]
    return [part for part in parts if part not in _LINKS]


def _spelled_obis(code: re.Match[str]) -> str:
    number, processing, tariff = map(int, code.groups())
    if (number, processing) == (24, 2):
        return " gas "
    phase, quantity = divmod(number, 20)
    if quantity not in _OBIS_QUANTITIES or phase > 3 or processing < 4:
        return code[0]
    spelled = [_OBIS_QUANTITIES[quantity], _OBIS_PROCESSING.get(processing, "energy")]
    if phase:
        spelled.append(f"l{phase}")
    if tariff:
        spelled.append(f"t{tariff}")
    if not phase and not tariff:
        spelled.append("total")
    return f" {' '.join(spelled)} "
