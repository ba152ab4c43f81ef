"""English, as `Sentence` spells it: in lower case and without apostrophes."""

from .language import Language, Phrases

_IS = "(?:is|are|was|were|its|thats|youre|theyre)"
_NOT = "(?:not|isnt|arent|wasnt|doesnt|dont)"
_VERY = "(?:(?:still|now|all|just|totally|completely|quite|fully|really|exactly|way|a bit) )*"
_YOU = "you(?:ve)? (?:just |also |still |have |completely )?"
_ASK = "(?:(?:can|could|would|should) (?:you|we)(?: please| just| maybe)?|lets|please)"
_BID = f"(?:{_ASK} |^(?:just )?)"
_GO = "(?:do|try|fix|apply|implement|address|go with|go|start with|add|run)"
_OPENING = r"(?<=\A\. )(?:(?:ok|okay|yeah|yes|sure|hm+|so|but|oh|ah|and|also|well|[,:]) ){0,4}"
_USE = "(?:ever )?(?:use |using )?"
_END = "(?=$| (?:instead|rather|not|and|but|for|here|when|because|over|use|please) )"

ENGLISH = Language(
    objections=Phrases(rf"""
        ^(?:no+|nope|nah)(?:$| (?:no|wait|i|we|you|its?|thats?|this|not|dont|do|just|please))
        ^(?:no+|nope|nah) (?:use|remove|revert|keep|leave|put|make|lets|the)
        ^(?:(?:please|just|no|ok) )?(?:stop|wait|hold on|hang ?on)(?! for| until| the| says)
        {_OPENING}(?:please |just |no )?(?:dont|do not|never)(?! forget)|^(?:just )?(?:undo|revert)
        ^too \w+$|{_OPENING}not (?!sure|bad|yet|now|urgent)\w+
        ^(?:again ,|wrong|incorrect|ugh+|a+r+g+h+|wtf)
        (?:{_IS}|looks?|seems?|sounds?) {_VERY}(?:wrong|incorrect|backwards|no good)
        (?:{_IS}|you \w+)(?: \w+)? the wrong \w+
        {_NOT} {_VERY}(?:correct|right(?! now| away)|true|accurate|(?:what|how) (?:i|we))
        {_NOT} (?:quite |really )?(?:seem|look|sound|feel) (?:right|correct|good)
        {_NOT} \w+ enough
        {_IS} {_VERY}too? (?:much|many|long|short|big|slow|verbose|complex|complicated|vague)
        i (?:also |actually |really )?(?:meant|said|told you|asked (?:you|for))
        i (?:didnt|did not|never) (?:say|ask|mean|want|tell)
        (?:i|id) (?:would have |had |was )?(?:expected|expecting|have thought)
        i thought (?:we|wed|you|youd|it|i)
        i (?:dont|do not) (?:\w+ )?(?:like|want|agree|think (?:thats?|this|we|you|its?))
        not sure i (?:like|agree)|my point (?:is|was)
        {_YOU}(?:forgot|forgotten|missed|broke|broken|ignored|skipped|misunderstood|misread)
        {_YOU}(?:messed|didnt|did not|havent|never|keep|werent|shouldnt|shouldve|should)
        {_YOU}(?:were supposed|(?:made|make) (?:\w+ )?up|{_IS} (?:not|still|missing|supposed))
        youre (?:not|still|missing|supposed|overcomplicating|already)
        why (?:\w+ )?(?:did|didnt|do|dont|are|arent|would|have|havent|were) you
        why (?:not|\w+ing|dont|didnt|arent|cant|couldnt|wouldnt|isnt|wasnt|havent)
        why (?:do|are|did|is|does) (?:we|it|this|that) (?:not|still|now)
        what (?:are you doing|did you do|have you done)|where (?:did|do) you get
        (?:are you|you) sure|did you (?:even|forget|miss|break)
        (?:cant|couldnt|shouldnt|wouldnt|didnt) (?:we|you)|(?:shouldnt|wouldnt) (?:it|this|that)
        (?:can|could|would) (?:we|you|it) not|lets not
        (?:{_ASK}|and) (?:revert|undo|roll back|redo)
        (?:put|change|bring|switch|move|set) (?:it|that|this|them|the \S+) back
        try (?:that |it )?again
        still (?:not|no|doesnt|dont|isnt|arent|cant|wont|fail\w*|broken|wrong|missing|the same)
        {_IS} still (?!working|passing)\w+ing|still (?:\w+s the|see|seeing|getting|happening)
        (?:{_NOT}|didnt|wont|stopped|no longer) (?:\w+ )?(?:works?|working|compiles?|help\w*)
        (?:tests?|lint\w*|build|ci|it|this|that) (?:{_IS} )?{_VERY}(?:fail\w*|broken?|crash\w*)
        (?:{_IS}|has|have) (?:now )?(?:failing|broken)
        {_OPENING}(?:im not|i am not|i dont|i do not|i cant) (?:seeing|see)
        {_OPENING}(?:we|you|i) (?:dont|do not) need
        should (?:not|never|have (?:used|asked|run))|a job for
        {_OPENING}(?:leave|keep) ~ (?:alone|as is|as it (?:is|was))
        nothing (?:changed|happens|happened)|makes no sense|(?:doesnt|does not) make (?:any )?sense
        same (?:error|problem|issue) (?:again|as)
        (?:over-?engineer\w*|hallucinat\w*|sloppy|hacky|lazy|useless|nonsense)
    """),
    revisions=Phrases(rf"""
        instead of|rather than|instead$|, not \w+|but not (?:the|this|that)
        {_BID}(?:reword|rewrite|rephrase|shorten|(?:change|simplify) (?:it|this|that|_))
        {_BID}(?:remove|drop|delete) (?:\S+ ){{0,4}}?again
        {_BID}make (?:it|this|that|them|the \w+) (?:a bit |much )?(?:more|less|\w+er)
        {_OPENING}why (?:is|are|does|did|has|was)(?! ~ (?:needed|failing))
        {_OPENING}(?:it|this|that|the \w+|they) (?:also |just |only )?(?:should|shouldnt|doesnt)
        {_OPENING}(?:it|this|that|the \w+) does not
        {_OPENING}(?:isnt|doesnt|arent|wasnt|i mean)
        {_IS} {_VERY}(?:duplicated|redundant|unnecessary|repeated|overkill|confusing|misleading)
        (?:id|i would) (?:prefer|rather)
        how come|what happened to|(?:dont|havent|arent) we
        {_IS} {_VERY}not (?:great|good|ideal|needed|necessary|useful|helpful)
        (?:is there|any) (?:a )?(?:way (?:to not|to avoid)|(?:better|simpler|cleaner) way)
        (?:would|does) it not|(?:do|are|did) we (?:not|really)
    """),
    doubts=Phrases(rf"""
        {_OPENING}but
        ^(?:hm+|u+m+|u+h+|e+h+|e+m+|huh|oops|whoops|actually)
        still|already|prefer|missing|no need|^(?:dont|do not|never)
        (?:it|this|that|they|we|you) (?:\w+ )?(?:should|shouldnt|must|needs? to be)
        should (?:be|it|we|this|that)
        (?:we|you) (?:\w+ )?just|^just
        (?:do|did) we (?:really |even |actually )?(?:need|know)|are we sure
        better|simpler|simplest|cleaner|easier|shorter
        (?:{_ASK} |^)(?:change|rename|remove|drop|keep|use|call it)
        <-|\? [?!]|\. \. \. \?|i (?:doubt|wonder why)|not sure (?:if|about|that)
    """),
    reassurances=Phrases(rf"""
        no (?:problem|worries|rush|need to apologi[sz]e|thanks|thank you)
        (?:no|nope|nah)(?: ,)? ~ (?:{_IS}|all|looks) {_VERY}(?:fine|good|ok|okay|great)
        (?:no|nope|nah)(?: ,)? thats (?:it|all)$
        (?:dont|do not) worry(?: about it)?$
        why not$
        never mind
        nothing (?:is |was )?(?:wrong|broken|failing)
        (?:my bad|my mistake|i was (?:wrong|mistaken)|i messed up)
    """),
    assents=Phrases(rf"""
        y|yes+|yea+h?|yep|yup|sure|ok|okay|k|alright|right|fine|agreed|correct|exactly|lgtm|no|nope
        thanks|thank you|thx|ty|cool|nice|great|good|perfect|awesome|hi|hello|hey|sorry|please|pls
        (?:sounds|looks|thats|its|all) (?:good|great|fine|right|perfect)(?: to me)?|makes sense
        go (?:ahead|on|for it)|carry on|keep going|continue|proceed|resume|retry|done|next
        (?:lets |just |can you )?{_GO}(?: (?:it|that|this|them|those|these|so|the rest))+
        (?:lets |just |can you )?{_GO}(?=$| (?:option|both|all|\d+|[b-e]) )
        (?:option |number )?(?:\d+|[a-e])|both|all(?: of them)?|and|then|now|first|too|option
    """),
    answers=Phrases(r"""
        yes+|yea+h?|yep|yup|sure|no|nope|both|option|\d+|[a-e](?=$| for | is | please )
    """),
    inquiries=Phrases(rf"""
        (?:\w+ : )?(?:error|fatal|traceback)(?= :| most)
        {_OPENING}(?:q : |question : )?(?:what|whats|where|wheres|when|which|who|is|are|was|were)
        {_OPENING}(?:q : |question : )?(?:does|did|(?:do|have) (?:we|you|they|i)|has|would|should)
        {_OPENING}(?:isnt|doesnt|will)
    """),
    confirmations=Phrases(r"""
        (?:it|that|this|everything|all|now it)(?: all)? (?:works|worked)
        (?:its|thats|(?:it|that|this|everything) is) (?:all |now )?(?:working|fixed|green|passing)
        ^(?:works|worked)(?:$| now| great| fine| perfectly| for me| like)
        (?:works|working|passes|passing|pass) now
        (?:that|this) (?:fixed|solved|did) (?:it|the \w+)
        (?:ci|build|tests?) (?:is |are |has |have )?(?:green|passed|pass|passes|passing)$
        ^(?:confirmed|verified)$
        exactly what i (?:wanted|needed)
    """),
    hedges=Phrases(r"""
        if|whether|until|unless|when|once|how|why|but|except|only|not|never|hope\w*|should|would
        (?:make sure|ensure|check|verify|confirm|see|so)(?: that)?
        \?
    """),
    concessions=Phrases(r"""
        (?:youre|you are) (?:absolutely |completely |totally |quite )?(?:right|correct)
        (?:good|great|nice) catch|(?:good|fair) point
        my (?:mistake|bad|apologies|error)|i apologi[sz]e|^(?:sorry|apologies)
        i (?:was wrong|misread|misunderstood|missed|overlooked|should have|shouldnt have)
    """),
    favoured=Phrases(rf"""
        (?:use|prefer|switch to|stick to|stick with|always(?: use)?) (THING){_END}
    """),
    opposed=Phrases(rf"""
        (?:^(?:please )?|(?<=no ))(?:dont|do not|never|stop|avoid|lets not) {_USE}(THING){_END}
        (?:instead of|rather than|(?<=, )not|and not) {_USE}(THING){_END}
    """),
)
