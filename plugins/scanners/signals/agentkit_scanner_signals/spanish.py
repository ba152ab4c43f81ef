"""Spanish, typed with or without accents."""

from .language import Language
from .phrases import Phrases, vocabulary

_CLASSES = {
    "OPENER": "ok vale bueno pero y pues oye ah eh entonces",
    "BE": "es está están son era estaba sigue siguen quedó queda",
    "WRONG": "mal incorrecto incorrecta equivocado equivocada erróneo errónea falso roto rota",
    "DO": "uses hagas toques borres cambies pongas añadas agregues subas ejecutes modifiques crees",
    "WORKS": "funciona funcionan funcionó sirve compila anda arranca aparece carga pasa pasan",
    "SKILL": "skill habilidad",
}

MARKERS = vocabulary(
    """
    el la los las un una del que qué es está están eso esto así por para con pero sí mal hazlo vez
    te lo usa gracias funciona sigue siguen deshaz olvidaste incorrecto vale dije pedí quería DO
    """,
    _CLASSES,
)
"""Spanish phrases are tried only on a message that holds one of these."""

_SIGNS = """
    # Refusing and undoing
    +5 ^no [lo|la|le|me] DO / ^así|eso no / ^no así|eso / ^espera|detente $ / ^deja de
    +5 deshaz|deshazlo|revierte|reviértelo|rehazlo|corrígelo / hazlo otra|de vez|nuevo
    +5 vuelve a hacerlo / como estaba
    # Blaming and restating
    +6 te [has] equivocas|equivocaste|equivocado / olvidaste|rompiste|ignoraste / se te olvidó
    +6 te faltó|faltaron
    +6 has olvidado|roto / te dije|pedí / no [es|era] lo que / no [te] pedí|dije
    +6 quise|quería decir
    +5 por qué [no] [lo|la] has|hiciste|borraste|cambiaste|usaste
    +5 deberías|debiste|tenías haber|que
    # Contradicting, and reporting that it does not work
    +6 BE [muy|todo] WRONG / ^WRONG / no BE correcto|correcta|cierto|así|eso|bien
    +6 no WORKS / sigue|siguen fallando|sin|igual / todavía|aún no|falla
    +3 falla|fallan|falló|falta|faltan / debería|debe|tiene [que] ser|estar
    # Disliking and replacing
    +5 no me gusta|convence / no quiero|quería / demasiado *
    +4 en vez|lugar de / más corto|breve|simple|claro
    +2 ^pero|mejor|solo
"""

SPANISH = Language(
    signs=Phrases(_SIGNS, _CLASSES),
    complaints=Phrases(
        "+4 arregla|corrige|actualiza la|el SKILL / SKILL * BE WRONG / SKILL * no|nunca|siempre *",
        _CLASSES,
    ),
    reassurances=Phrases(
        "no hay problema / no pasa nada / no te preocupes / no [,] gracias / no está mal"
        " / no [,] [así] está bien $ / no olvides / si * [*] BE WRONG",
        _CLASSES,
    ),
    frames=Phrases(
        "=si / cuando / asegúrate / para que / ^añade|agrega|crea|escribe|revisa", _CLASSES
    ),
    answers=Phrases("=sí|claro|vale|ambos|ambas|opción", _CLASSES),
    inquiries=Phrases("=qué|cómo|dónde|cuándo|cuál|cuánto", _CLASSES),
    question_tags=Phrases(", verdad|cierto ?", _CLASSES),
    confirmations=Phrases("ya|ahora [sí] funciona / ^funciona|funcionó", _CLASSES),
    hedges=Phrases("=si|pero|no|cuando|hasta|?", _CLASSES),
    concessions=Phrases(
        "tienes|tiene razón / lo siento / perdón|disculpa / me equivoqué", _CLASSES
    ),
    claims=Phrases("listo|hecho|corregido|añadido|actualizado|creado", _CLASSES),
    favoured=Phrases("[siempre] usa|utiliza", _CLASSES),
    opposed=Phrases("no|nunca uses|utilices / en vez|lugar de [usar]", _CLASSES),
    closers=vocabulary("en y pero para por porque", {}),
    courtesies=vocabulary(
        "sí vale bueno bien gracias perfecto genial dale sigue continúa adelante por favor hazlo",
        {},
    ),
)
