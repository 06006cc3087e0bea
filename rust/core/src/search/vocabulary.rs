//! These lists hold the words that say little about which skill is meant.
//!
//! Stop words are dropped everywhere. Particles and common words are still searched for, and only count for less.

/// These are English function words, and what an apostrophe leaves of a contraction.
pub const STOP_WORDS: &str = "\
    a an the this that these those some any each both all few more most other own same such no nor not only \
    i me my myself we our ours ourselves you your yours yourself yourselves he him his himself she her hers herself \
    it its itself they them their theirs themselves what which who whom when where why how here there \
    am is are was were be been being have has had having do does did doing can will should \
    and but or if because as until while so than then too very just now once again further \
    of at by for with about against between into through during before after above below to from up down in out on off \
    over under s t d m ll re ve don doesn didn isn aren wasn weren hasn haven hadn won wouldn shouldn couldn";

/// These Chinese characters are mostly grammar. All hiragana count so too.
pub const PARTICLES: &str = "的了是吗嗎吧呢啊呀哦嗯我你您他她它们們这這那个個把和也就都很不好请請帮幫一下";

/// Any conversation with an agent has these words, or they are other languages' function words. A small tree cannot
/// show that they are common, so without this list one of them in a description would look like a reason to suggest
/// that skill.
pub const COMMON_WORDS: &str = "\
    add ahead already also always another answer anything ask back bad best better big bit call case change check close \
    code come continue correct create current day default delete different done easy else empty end enough even \
    everything example explain far file find fine finish first fix folder follow full function get give go good got great \
    happen hello help hey hi idea instead keep kind know last later leave let like line list little long look lot made \
    make many maybe mean message might move much must name need never new next nice nothing number ok okay old one open \
    option order part people place please point possible print problem put question quick read ready real really remove \
    result return right run say second see seem set short show simple skip small something sorry sound start step still \
    stop sure take tell thank thing think third three time today try turn two update us use user value variable wait want \
    way well whole without word work would could write wrong yeah yes yet \
    le la les un une des du de et est en que qui pour dans sur avec ce cette je tu il nous vous ne pas oui merci faire \
    el los las una del y es por para con se lo su al si gracias hacer o os um uma da em com nao sim di che per non \
    der die das den dem ein eine einen und ist ich sie wir nicht mit von zu fur auf bitte ja nein danke \
    и в на не что это с по для как да нет я мы вы к из пожалуйста спасибо \
    继续 繼續 谢谢 謝謝 可以 没有 什么 怎么 如何 为什么 现在 然后 已经 需要 应该 问题 文件 代码 函数 修改 修复 添加 删除 \
    使用 用户 运行 执行 开始 完成 检查 查看 创建 更新 错误 再试 知道 明白 时候 进行 \
    確認 修正 追加 削除 変更 作成 実行 問題 関数 方法 場合 必要 了解 大丈夫 続 願 ファイル コード エラー \
    계속 감사합니다 파일 코드 수정 확인 사용 해주세요 해줘 합니다";
