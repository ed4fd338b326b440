"""Words that people say to a coding agent whatever the subject of their work is.

A library's own counts cannot show these. Among fifty skills on marketing, "continue" and "commit"
are as rare as "paywall". A language model wrote the lists.
"""

import numpy as np

from app.skills.search_index.words import tokenize

_CONVERSATION = """
    actually agree ahead already alright always another anything anyway approve ask back bad best
    better bit bye cancel carry come confirm continue cool correct current different done else
    enough even ever everything exactly exit explain feel find fine finish first follow get give go
    good got great guess happen hello help hey hi hmm idea instead keep know last later leave let
    lgtm like look lot made make many maybe mean might much must need never new next nice nope
    nothing ok okay one option perfect possible pretty probably proceed put quit ready really
    remember resume right say second see seem sense show skip something sorry sound start still stop
    suggest sure take tell thank thing think thought three time today try two understand use wait
    want way well wrong yeah yep yes yet
"""
_CODING = """
    add address amend apply branch broken bug build call change check ci clean code command comment
    commit create debug delete diff directory doc edit error fail feature file fix folder function
    git implement issue line lint list local log main merge message method move name open output
    pass plan pr problem project pull push read redo refactor remove rename repo repository
    retry revert review run save set status step summary task test undo update version work write
"""
_OTHER_LANGUAGES = """
    в во и к на не но о по с у а из за от до для да нет я ты вы мы мне меня мой это как что так
    ещё или бы же ли пожалуйста спасибо привет давай дальше продолжай продолжить сделай помоги
    нужно надо можешь хорошо
    der das den dem ein eine einen und ist ich du mir mit für von zu nicht ja nein
    bitte danke weiter
    el la los las un una de del en y que por para con es sí gracias sigue
    o os um uma do da em não isso como você eu com sim obrigado
    le les des et est je tu pour avec pas oui merci
    继续 好的 谢谢 你好 今天 现在 需要 使用 进行 是否 没有 问题
"""

EVERYDAY_TERMS = np.unique(tokenize(_CONVERSATION + _CODING + _OTHER_LANGUAGES).terms)
