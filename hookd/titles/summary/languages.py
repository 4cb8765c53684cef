"""The little that titles need of other languages written with spaces. Accents are left out."""

from functools import cache
from typing import NamedTuple

from hookd.titles.summary.english import vocabulary

_UNACCENTED = str.maketrans(
    "áàâãäçéèêëíìîïñóòôõöúùûüё", "aaaaaceeeeiiiinooooouuuuе", "\u0300\u0301\u0302\u0303\u0308\u0327"
)


class Language(NamedTuple):
    fillers: frozenset[str]
    """Articles, pronouns, politeness and acknowledgements: never shown."""
    links: frozenset[str]
    """Prepositions and conjunctions: shown between two words when there is room."""
    negations: frozenset[str]
    verb_stems: tuple[str, ...]
    task: str
    """The word for a task, which pads a title of two words."""


def fold(key: str) -> str:
    return key if key.isascii() else key.translate(_UNACCENTED)


def _language(fillers: str, links: str, negations: str, verbs: str, task: str) -> Language:
    stems = tuple(verbs.split())
    return Language(vocabulary(fillers), vocabulary(links), vocabulary(negations), stems, task)


@cache
def languages() -> tuple[Language, ...]:
    spanish = _language(
        """el la los las un una unos unas este esta esto estos estas ese esa eso mi mis tu su
        nuestro nuestra me te se lo le nos yo que como cual donde es son hay favor porfa hola buenos
        buenas dias tardes gracias muchas puedes podrias puede necesito quiero gustaria ayuda
        ayudame ayudar ayudarme si vale dale bueno bien muy perfecto genial listo claro adelante
        continua continuar sigue hazlo intenta intentalo otra vez nuevo ahora ya solo tambien pero
        todo todos todas acuerdo funciona funciono asi porque cuando oye tan mas""",
        "de del en a al con para por sin sobre y o entre desde",
        "no nunca",
        """arregl corrig correg anad agreg crea escrib actualiz elimin borr revis explic implement
        refactoriz migra cambi optimiz busc ejecut mejor traduc""",
        "Tarea",
    )
    portuguese = _language(
        """o a os as um uma este esta isto esse essa isso meu minha nosso nossa me se eu voce vc que
        como qual onde sao tem favor ola oi bom boa dia tarde obrigado obrigada valeu muito pode
        poderia consegue preciso quero gostaria ajuda ajude ajudar sim beleza blz certo perfeito
        otimo continua continue continuar prossiga seguir tente tenta novamente novo agora ja so
        apenas tambem mas tudo todos funcionou funciona ser vai frente porque quando tao mais""",
        "de do da dos das em no na nos nas ao com para pra por sem sobre e ou entre",
        "nao nunca",
        """corrij corrig consert arrum adicion crie cria escrev atualiz remov apag revis expli
        implement refator migre migra mud otimiz execut melhor traduz""",
        "Tarefa",
    )
    french = _language(
        """le la les un une ce cet cette ces ca cela mon ma mes notre nos je tu vous on il me moi te
        que qui quoi comment pourquoi est sont cest est-ce sil plait stp svp bonjour salut merci
        beaucoup peux peux-tu pouvez pouvez-vous pourrais pourrais-tu pourriez-vous voudrais veux
        jai besoin faut aide aider aide-moi oui non daccord accord parfait super bien tres bon vas-y
        allez-y continue continuez reessaie reessaye essaie encore maintenant juste aussi mais tout
        tous toutes marche fonctionne quand si plus""",
        "de du des dans en a au aux avec pour par sans sur et ou entre vers",
        "ne pas jamais",
        """corrig repar ajout cree ecri mets mettre supprim verifi expliqu implement refactoris
        migre chang optimis cherch lanc amelior tradui renomm""",
        "Tâche",
    )
    german = _language(
        """der die das den dem des ein eine einen einem einer dieser diese dieses diesen mein meine
        meinen unser unsere ich du sie wir es mir mich uns was wie warum wo ist sind wird hat habe
        bitte hallo guten morgen tag danke vielen dank schon kannst konntest konnen kann mochte
        brauche will soll muss hilf helfen ja nein gut sehr super perfekt genau passt klar alles
        alle weiter mach machen weitermachen nochmal noch einmal mal versuch versuche jetzt nur auch
        aber so los geht funktioniert dass wenn doch kurz""",
        "in im an am auf aus bei beim mit fur von vom zu zum zur nach ohne uber und oder zwischen",
        "nicht kein keine nie",
        """beheb reparier korrigier fug hinzufug erstell schreib aktualisier losch entfern pruf
        uberpruf erklar implementier refaktor migrier ander optimier such find verbesser baue""",
        "Aufgabe",
    )
    italian = _language(
        """il lo la i gli le un uno una questo questa questi quello mio mia nostro io mi ti si ci
        che come perche dove sono ho ha favore piacere ciao buongiorno grazie mille puoi potresti
        vorrei voglio devo bisogno aiutami aiuto va bene benissimo perfetto ottimo certo vai avanti
        continua procedi pure riprova prova ancora ora adesso solo anche ma tutto tutti funziona
        quando cosi piu""",
        "di del della dello dei delle degli in nel nella a al alla con per da dal su sul sulla e o",
        "non mai",
        """corregg sistem risolv aggiung crea scriv aggiorn elimin rimuov controll spieg implement
        rifattorizz migra cambi ottimizz cerc esegu miglior traduc""",
        "Attività",
    )
    dutch = _language(
        """de het een deze dit die dat mijn onze ons ik je jij u we me mij wat hoe waarom waar is
        zijn wordt heb heeft alsjeblieft alstublieft aub graag hallo hoi goedemorgen bedankt dank
        dankjewel wel kun kan kunt zou wil moet ja nee goed prima top oke ga door verder doorgaan
        doe probeer opnieuw nog eens even nu alleen ook maar alle alles werkt er als zo toe""",
        "in op aan bij met voor van naar uit zonder over om te en of tussen",
        "niet geen nooit",
        """repare herstel los oploss voeg toevoeg maak maken schrijf schrijv bijwerk verwijder
        controle uitleg implemente migre wijzig optimalise zoek verbeter""",
        "Taak",
    )
    russian = _language(
        """я ты вы мы мне меня нам это этот эту эти этом мой мою наш нашей что как почему где
        пожалуйста плиз привет здравствуйте добрый день спасибо большое можешь можете мог бы ли
        нужно надо хочу помоги помогите да нет ок окей хорошо отлично супер ладно понял ага давай
        продолжай продолжи продолжить дальше попробуй еще раз снова теперь сейчас просто только
        тоже но а все так работает сработало когда чтобы очень""",
        "в во на с со для по из к от о об без при после и или между у",
        "не никогда",
        """исправ почин пофикс добав созда напиш напис обнов удал провер объясн реализ перепи
        отрефактор перенес измен оптимизир найд найт запус улучш настро сдела""",
        "Задача",
    )
    korean = _language(
        """안녕하세요 안녕 감사합니다 고맙습니다 고마워 고마워요 네 예 응 아니 아니요 좋아 좋아요
        좋습니다 알겠어 알겠습니다 오케이 계속 진행 다시 시도 좀 제발 혹시 이 그 저 이거 그거 왜
        어떻게 주세요 줘 해줘 해 해봐 해주세요 부탁해 부탁합니다 부탁드립니다 수 있어 있나요 줄래
        그리고 이제 그냥 너무 잘 돼요 됩니다""",
        "및",
        "말고 마 마세요",
        "수정 고쳐 추가 만들 작성 삭제 제거 확인 설명 구현 리팩 변경 최적화 찾아 실행 검토",
        "작업",
    )
    return spanish, portuguese, french, german, italian, dutch, russian, korean


# Thanks, yes and go on, in languages of which nothing else is known.
OTHER_ACKNOWLEDGEMENTS = vocabulary("""
    tak dzięki dziękuję dobrze dalej kontynuuj evet tamam teşekkürler teşekkür ederim devam et tack
    takk fortsätt kiitos děkuji díky ano так дякую добре продовжуй ναι ευχαριστώ نعم شكرا شكراً
    تمام استمر כן תודה हाँ हां धन्यवाद शुक्रिया ठीक है terima kasih lanjut lanjutkan cảm ơn tiếp tục
""")
