//! English words that say nothing about which tool is meant. All are in lower case.

/// Words of grammar, and what an apostrophe leaves of a contraction. Particles such as "up",
/// "down", "off" and "out" are not here, because they tell tools apart.
#[rustfmt::skip]
pub(super) fn is_grammar(word: &str) -> bool {
    matches!(
        word,
        "a" | "about" | "above" | "after" | "again" | "against" | "all" | "also" | "am" | "an"
        | "and" | "any" | "are" | "aren" | "as" | "at" | "be" | "because" | "been" | "before"
        | "being" | "below" | "between" | "both" | "but" | "by" | "can" | "cannot" | "could"
        | "couldn" | "d" | "did" | "didn" | "do" | "does" | "doesn" | "doing" | "don" | "during"
        | "each" | "etc" | "few" | "for" | "from" | "further" | "had" | "hadn" | "has" | "hasn"
        | "have" | "haven" | "having" | "he" | "her" | "here" | "hers" | "herself" | "him"
        | "himself" | "his" | "how" | "i" | "if" | "in" | "into" | "is" | "isn" | "it" | "its"
        | "itself" | "just" | "ll" | "m" | "may" | "me" | "might" | "more" | "most" | "must"
        | "my" | "myself" | "no" | "nor" | "not" | "of" | "on" | "once" | "only" | "or"
        | "other" | "our" | "ours" | "ourselves" | "own" | "re" | "s" | "same" | "shall" | "she"
        | "should" | "shouldn" | "so" | "some" | "such" | "t" | "than" | "that" | "the"
        | "their" | "theirs" | "them" | "themselves" | "then" | "there" | "these" | "they"
        | "this" | "those" | "through" | "to" | "too" | "until" | "us" | "ve" | "very" | "via"
        | "was" | "wasn" | "we" | "were" | "weren" | "what" | "when" | "where" | "which"
        | "while" | "who" | "whom" | "whose" | "why" | "will" | "with" | "would" | "wouldn"
        | "you" | "your" | "yours" | "yourself" | "yourselves"
    )
}

/// Words that wrap a request. They are rare in tools, so a chance match would score high.
#[rustfmt::skip]
pub(super) fn is_filler(word: &str) -> bool {
    matches!(
        word,
        "give" | "hello" | "help" | "hey" | "hi" | "kindly" | "know" | "like" | "need"
        | "needed" | "needs" | "ok" | "okay" | "please" | "tell" | "thank" | "thanks" | "try"
        | "trying" | "want" | "wanted" | "wants" | "wish"
    )
}
