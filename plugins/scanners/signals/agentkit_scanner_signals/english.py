"""English, as `words_of` spells it: "isn't it" reads `is not it`."""

from .language import Language
from .phrases import Phrases, vocabulary

_CLASSES = {
    "OPENER": "YES HESITANT ok okay so but and also well oh ah now then please actually sorry",
    "YES": "yes yeah yea yep yup sure",
    "NO": "no nope nah noo nooo",
    "HESITANT": "hm hmm hmmm mm mmm um umm uh uhh uhm er erm err eh ehm em emm huh oops whoops",
    "ANNOYED": "ugh ughh argh arghh aargh grr wtf ffs sigh seriously yikes eww damn dammit",
    "PRAISE": "great nice cool perfect awesome excellent good thanks lgtm",
    "BE": "is are was were am",
    "DO": "do does did",
    "MODAL": "can could would should will",
    "AUX": "BE DO MODAL has have had",
    "IT": "it this that they these those",
    "THEM": "it this that them these those",
    "SUBJECT": "IT we you i there the",
    "DET": "the this that these those your my our a an any all",
    "SEEMS": "BE look looks seem seems sound sounds feel feels",
    "VERY": """
        still now all just totally completely quite fully really exactly way very even also actually
        a bit little kinda pretty so super entirely rather somewhat
    """,
    "WRONG": "wrong incorrect backwards inaccurate false nonsense",
    "POOR": """
        ugly hacky messy confusing misleading unclear weird odd strange awkward clunky brittle bad
        overkill redundant unnecessary unneeded useless pointless excessive duplicated repeated
        verbose inconsistent outdated unrelated irrelevant worse slower sloppy silly gross terrible
        horrible awful noisy overcomplicated overengineered over-engineered convoluted misaligned
    """,
    "GOOD": """
        right correct true accurate good great ideal enough helpful useful needed necessary valid
        clear relevant consistent ok okay acceptable intended expected
    """,
    "WORK": """
        work works working worked help helping helped compile compiling build building pass passing
        fix fixed load loading render rendering match matching
    """,
    "APPEAR": """
        show showing shown appear appearing display displayed exist happen happening change changed
        update updated updating trigger triggered fire firing run running start there visible
    """,
    "FAILS": """
        fail fails failing failed broke broken breaks crash crashes crashed crashing hangs hanging
        hung stuck freezes frozen panics errors errored erroring complains complaining flaky
    """,
    "FAULT": "error errors issue issues problem failure failures warning warnings bug exception",
    "CHECKS": "test tests lint linter linting build ci pipeline check checks e2e",
    "ERRED": """
        forgot forgotten missed broke broken ignored skipped misunderstood misread messed overlooked
        lost overwrote hallucinated invented duplicated screwed
    """,
    "ALTERED": """
        removed deleted dropped changed left added put used edited modified renamed moved introduced
        created committed pushed wrote reverted replaced said claimed
    """,
    "UNDO": "undo revert rollback redo scrap",
    "REWORD": "reword rewrite rephrase shorten simplify trim condense tighten rethink reconsider",
    "ALTER": "change rename remove drop delete move replace switch swap inline skip keep leave use",
    "BETTER": """
        better simpler simplest cleaner easier shorter smaller clearer nicer safer longer bigger
        larger tighter
    """,
    "MAKE": """
        add write create implement build draft generate open file log explain describe investigate
        review check verify find look list summarize summarise document fix handle address test
    """,
    "ROUTINE": "commit push merge rebase review pr continue proceed",
    "WH": "what where when which who",
}

_SIGNS = """
    # Refusing and stopping
    +5 ^NO NO|SUBJECT|ALTER|UNDO|wait|not|do|just|please|lets|put|make|only / lets not
    +5 ^stop THEM|doing|using|adding|trying|making / can|could|would we|you [please] not
    +4 ^NO $ / ^stop|wait $ / ^wait NO|WH|why|SUBJECT / ^hold|hang on|up / ^[just] do not *
    +4 ^not the|that|this|like|as|in|there|here|quite|really|exactly|just / ^never ALTER|ROUTINE
    +3 no need / not [really|even] need / no point|reason
    +2 ^stop|not|avoid * / ^forget THEM|about
    # Undoing
    +5 ^[just|lets] UNDO / MODAL we|you [please|just] UNDO / roll [THEM] back
    +5 put|change|bring|switch|move|set|add [DET] * [*] back / go back to the * version|approach|way
    +4 start over / remove|drop|delete * [*] [*] again
    +3 as|way it|they was|were
    +3 take THEM out|away / leave|keep * [*] [*] alone|as / ^again $
    +2 UNDO / ^try [THEM|harder] again / ^restore / get rid
    # Blaming
    +6 you [have] [VERY] ERRED / what BE you doing|talking / what did|have you [just] do|done
    +5 you [VERY] did|have|are|were|should [VERY] not / you [VERY] never|keep|should
    +5 you BE [VERY] supposed|missing|overcomplicating|overthinking|assuming|confusing|guessing
    +5 did you even|forget|miss|break|actually|really|just / where DO you get
    +4 who said|told|asked / a job for
    +3 you [have] [VERY] ALTERED / you only
    +3 you BE [VERY] still|using|on|in|looking|changing|adding
    +2 you [VERY] AUX [VERY] not / ^did you
    +1 your * / you did|made|have|got
    # Restating
    +6 i [VERY|already] meant|said|told|asked / i did not say|ask|mean|want|tell
    +6 not what|how|where i|we|you / my point|question BE / i was not clear
    +3 i mean / i [VERY|only] wanted / i was talking|asking|referring|thinking / we agreed|said
    +2 to be clear / to clarify / ^remember / keep|have|bear in mind
    # Unmet expectations
    +5 i|id [would] [have|had|BE] expected|expecting|thought
    +3 supposed to / i|id [would] expect / should [VERY] not|never / should only|just|still|have
    +3 IT [VERY|only] should / ^DET * [*] should / must not / we|i only|just need|want
    +2 we [VERY] should / should be / needs|has|have to be / ^IT must|needs
    # Challenging
    +6 why [VERY] AUX [not] you
    +5 why [VERY] not * / why AUX not / are you sure / you sure ? / what happened to
    +5 why adding|using|removing|changing|doing|creating|keeping
    +4 ^MODAL not SUBJECT / can|could|should not we|you / how come / why AUX we|IT [VERY] not|still
    +4 DO|BE we|IT really|even / MODAL we|you|it not just|simply
    +3 ^BE|DO|have|has not SUBJECT / ^AUX SUBJECT not / why AUX we|IT|there / ^why the|a|two|so
    +3 are we sure / where did * [*] go / MODAL we|you|it [maybe] just|simply / what is the point
    +2 ^why / i doubt|wonder why / not sure if|about|that|this|why|we / ? ?|! / <-
    +2 i do not understand|get|follow / i am confused / ^what ? / do we [still] need
    +3 BE DET|IT [*] [VERY] needed|necessary / not understand|see|get why / why did
    # Contradicting
    +6 SEEMS [VERY] [VERY] WRONG / ^WRONG / not [VERY] right|correct|true|accurate / i disagree
    +5 the wrong * / got|get THEM wrong / not agree|convinced / makes no sense
    +5 not make [any|much] sense
    +5 i do not think|believe SUBJECT|so / contradicts
    +3 ^it|this|that|they [VERY] AUX [VERY] not / no such
    +2 ^we|there [VERY] AUX [VERY] not / ^DET * [*] AUX [VERY] not / there BE no / WRONG
    +2 we|IT|i [AUX] already / , not * / not _ / no longer / ^but|actually / ^close|almost $
    +1 AUX [VERY] not / but|however|though|already|only|anymore / BE actually
    # Reporting that it does not work
    +6 still not|no|FAILS|WRONG|missing|see|seeing|get|getting|shows|says|happens|happening|there
    +6 still [DET] same|FAULT / still AUX not / was working before
    +5 not [VERY|seem] [to] [be] WORK / stopped working / no longer WORK / no effect|change|luck
    +5 CHECKS|IT [BE|has|have|keeps|keep] [VERY] FAILS / CHECKS BE [VERY] red / BE now FAILS
    +5 nothing [BE] APPEAR|happens|happened|shows / ^[DET] same FAULT|thing|result
    +4 i [AUX] [VERY] not see|seeing|find / BE|has|have [VERY] FAILS / FAILS [the] CHECKS $
    +3 BE [VERY] missing|gone|empty|blank / BE|IT|i still / not [be|get|being] APPEAR / IT keeps
    +3 i [am] [now] get|got|getting DET|FAULT|_|: / ^getting DET / ^now IT|the
    +3 ^error|fatal|panic : / ^traceback
    +3 : * : * :  # A compiler's file:line:column:
    +2 and get|got DET / FAILS / still / lost / missing / timing|times out
    +1 again / i [just] tried|ran|tested|see|noticed / IT shows|says|returns|prints
    # Disliking
    +5 i [AUX] [VERY] not [VERY] like|want|love / not sure i like|agree / not a fan
    +5 not [VERY] happy|satisfied|sold / i hate / no good
    +5 SEEMS [VERY] [VERY] POOR / SEEMS [VERY] [VERY] too * / ^[VERY] too * / BE to much
    +5 look|looks|seem|seems|feel|feels [VERY] [VERY] off / not [VERY] * enough
    +5 not [VERY] SEEMS [VERY] GOOD
    +4 ^ANNOYED / not [VERY] GOOD
    +3 too much|many|long|short|big|small|slow|complex|complicated|broad|POOR
    +3 a hack|workaround|mess|regression / more complicated|complex
    +2 POOR / ^HESITANT
    # Replacing and reworking
    +4 instead / rather than / ^REWORD / we|you|lets [please] REWORD
    +4 make THEM|DET [*] [VERY] [VERY] BETTER|more|less
    +3 i|id [would] [*] prefer|rather / BETTER|other|another way|approach|name
    +3 change|rename|call|name THEM|_ to|_ / ^[lets] just ALTER / way to not|avoid
    +2 ^[lets] ALTER / MODAL we|you [please|maybe|just] ALTER / ^just|only * / the other
    +2 THEM without / ^how about / at least
    +1 BETTER / we|you [MODAL] just / ^maybe / ^i think|feel / first $
    # Agreeing, adding and moving on
    -2 ^YES $ / ^YES lets|please|do / ^PRAISE $ / ^next / ^consider / ^question|q : / ^retry
    -2 i messed|forgot|mistyped / my bad|mistake|fault / never mind / nevermind
    -1 ^ROUTINE / we|you|lets|and [now] ROUTINE / ^also / we|you also / too $ / , right ?
    -1 ^[MODAL] [you] explain
    -1 ^[lets] add|create|write / we|you add|create|write|explain|check / what do you think
"""

ENGLISH = Language(
    signs=Phrases(_SIGNS, _CLASSES),
    complaints=Phrases(
        """
        +4 fix|update|correct|improve|change|amend [DET] [*] [*] skill
        +4 skill [VERY] SEEMS [VERY] WRONG|POOR|FAILS|missing / skill [VERY] FAILS|ERRED
        +4 skill [VERY] AUX [VERY] not / skill [VERY] keeps|never|always|should|must|needs
        +0 skill says|said|claims|tells|told
        """,
        _CLASSES,
    ),
    reassurances=Phrases(
        """
        no problem|worries|rush|thanks|thank / no more FAULT / no FAULT / why not $ / not bad
        NO [,] [i] [think] IT BE [VERY] fine|good|ok|okay|great|all|it / NO [,] all|looks good
        do not worry|forget|hesitate / i do not know|mind|care|remember|have
        nothing BE WRONG|FAILS
        i|we was|were wrong / still works|working|passes|passing|pass|open
        if not / or not / not sure $ / not yet|now
        """,
        _CLASSES,
    ),
    frames=Phrases(
        """
        if / whether / unless / in case / make|making sure / ensure / so that|we|it / ^how do|can
        ^[lets] MAKE / MODAL we|you [please|also|now] MAKE / when DET|it / what happens
        """,
        _CLASSES,
    ),
    answers=Phrases("YES|NO|both|option|1|2|3|4|5|b|c|d / a $ / a for|is|please", _CLASSES),
    inquiries=Phrases(
        """
        WH|BE|does|did|has|would|should|will|why / do|have we|you|they|i / how AUX|much|many
        error|fatal : / traceback most / q|question : / [i] [am] wonder|wondering|considering
        """,
        _CLASSES,
    ),
    question_tags=Phrases(", right|yeah|yes|no ?", _CLASSES),
    confirmations=Phrases(
        """
        it|that|this|everything|all [all|now] works|worked / works|working|passes|passing|pass now
        it|that|this|everything is [all|now] working|fixed|green|passing
        ^works|worked $ / ^works|worked great|fine|perfectly|for|like
        that|this fixed|solved|did it|the / exactly what i wanted|needed / ^confirmed|verified $
        CHECKS [BE|has|have] [all] green|passed|pass|passes|passing $
        """,
        _CLASSES,
    ),
    hedges=Phrases(
        """
        if|whether|until|unless|when|once|how|why|but|except|only|not|never|should|would|?
        hope|hopefully|ensure|verify|confirm|so / make sure / check|see SUBJECT
        """,
        _CLASSES,
    ),
    concessions=Phrases(
        """
        you are [absolutely|VERY] right|correct / good|great|nice|fair catch|point
        my mistake|bad|apologies|error / i apologize|apologise / ^sorry|apologies
        i ERRED / i was wrong / i should [not] have
        """,
        _CLASSES,
    ),
    claims=Phrases(
        """
        done|fixed|added|updated|removed|changed|created|implemented|pushed|committed|resolved
        now|complete|successfully|pass|passes|passed|passing
        """,
        _CLASSES,
    ),
    favoured=Phrases("[always] use / prefer|always / switch|stick to|with", _CLASSES),
    opposed=Phrases(
        """
        ^[no] do|lets not [ever] [use] / ^never|stop|avoid [ever] [use|using]
        instead|rather of|than [use|using] / ,|and not [use|using]
        """,
        _CLASSES,
    ),
    closers=vocabulary("instead rather not and but for here when because over use please", {}),
    courtesies=vocabulary(
        """
        YES NO PRAISE THEM y k ok okay alright right fine agreed correct exactly thank you thx ty hi
        hello hey sorry please sounds looks is all to me makes sense go ahead on for carry keep
        going continue proceed resume retry done next lets just can do try fix apply implement
        address with start add run so the rest option number a b c d e both of and then now first
        too problem worries rush
        """,
        _CLASSES,
    ),
)
