SELECT expect('the training sentences get their own tags', bool_and(tags_of(words) = tags)) FROM corpus;

SELECT expect('unseen words get their tags', tags_of('{Ingrid,gently,folded,the,marvellous,maps}') = '{PROPN,ADV,VERB,DET,ADJ,NOUN}'),
       expect('an unseen class gets its tag from its neighbours', tags_of('{the,payment,is,generous}') = '{DET,NOUN,AUX,ADJ}');
