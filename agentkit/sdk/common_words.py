"""How common English words are, in everyday speech and in talk about software.

Five Skills cannot show that "create" says less than "changelog", so a comparison starts from
these two tiers. They are general knowledge, drawn from no catalog. A word stands for all
of its inflections, and a word that is not listed is taken to be rare.
"""

EVERYDAY = """
able add ahead allow answer app application apply approach ask assist available avoid back bad
base begin best better big bit build built call case change check choose clear code come command
common complete content context continue cool correct create current data day default define
describe detail different direct easy end ensure error exact example exist expect explain fail
feel file final find fine first fix follow found full gave general generate give given good great
guide handle happen help high idea implement important include information input issue keep key
kind know large last later level like line list little long look low made main make manage mean
miss move multiple name new next nice note number old open option output part pass people perfect
place point possible problem proceed process project provide put question quick read ready real
reference relate request require result return right run said say see seem set setup short show
simple single skill small sound source specific start state step stop stuff suggest support system
take task tell think three time today told took tool try two type understand update user value
version wait way work write written wrong wrote year 今天 明天 昨天 今年 去年 时间 问题 方法 办法
内容 情况 结果 功能 文件 信息 支持 提供 处理 生成 创建 添加 修改 更新 检查 确认 运行 执行 开始
完成 显示 说明 解释 告诉 输入 输出 用户 工具 系统 项目 代码 今日 明日 昨日 時間 問題 場所 情報
状況 状態 結果 機能 対応 対象 処理 作成 追加 修正 変更 確認 実行 開始 完了 表示 説明 入力 出力
作業 理由 意味 ファイル ユーザ コード ツール システム チェック 오늘 내일 어제 올해 작년 내년 최근
현재 시간 문제 방법 내용 정보 상태 결과 기능 기준 기반 지원 처리 생성 작성 추가 수정 변경 확인
실행 시작 완료 진행 설명 입력 출력 작업 이유 사람 파일 코드 용자 도구 스킬
"""
"""Words that turn up in a request on any subject."""

FAMILIAR = """
accept access according account accurate achieve act action active activity actual additional
address adjust advance advice affect age agent ago agree aim alone alternative amazing amount
analysis analyze api appear appreciate approve appropriate area argument art article aspect
assume attach attempt attention author auto automatic automate average aware awesome background
balance basic beautiful became become behavior behaviour believe benefit black block blue board
body book bottom bought box boy branch break brief bring broad broke broken brought bug business
busy button buy came capability capture car card care carry catch category cause center certain
chance channel character charge chat child children choice city claim class claude clean click
client close codebase cold collect color column combine comment commit communicate community
company compare complex component comprehensive compute computer concept concern condition config
configuration configure confirm connect consider consistent constant contain control conversation
convert copy core cost count country couple course cover critical cross curious custom customer
cut daily dark date dead deal debug decide decision deep definition delete deliver depend
dependency description design desire determine develop developer device die difference difficult
directory discover discuss display doc document documentation dog door double download draft draw
drive drop due early eat edge edit effect effective efficient effort eight element email empty
enable engine engineer english enhance enjoy enter entire entry environment equal essential
establish estimate evaluate evening event evidence excellent except execute expand experience
expert explore export express extend external extra extract eye face fact factor failure fair fall
false family famous fast father favorite feature feedback fell felt fetch field figure fill filter
finish fire fit five flag flow focus folder food force forget forgot form format forward four
framework free fresh friend front fun function future gain game gather girl global goal green
ground group grow guess guidance guy half hand happy hard head health hear heard heavy held hello
hide history hit hold home hope host hot hour house huge human hundred id identify ignore image
imagine immediate impact import improve increase independent index indicate individual industry
info initial insight install instance instruction integrate integration intend interact interest
interface internal introduce invalid investigate involve item job join json kept kid knew
knowledge known label lack land language late latest launch layer lead learn leave left length
letter library life light limit link listen live load local locate location log logic lose lost
love machine maintain major man manual map mark market match material matter max maximum measure
media medium meet member memory men mention merge message method middle million mind minimal
minimum minor minute mistake mix mode model modern modify module moment money monitor month
morning mother natural near necessary negative network news night nine normal notice object
observe obtain obvious occur offer office official online operate operation opinion opportunity
optimize order organization organize original outside overall overview package page paper
parameter parent particular party past paste path pattern pay percent perform performance period
person personal phase phone pick picture piece plain plan platform play plugin plus popular
position positive post potential power practical practice prefer prepare present press prevent
previous price primary print prior priority private produce product production professional
program progress prompt proper property propose protect public pull purpose push python quality
query quiet raise ran random range rate reach reason receive recent recommend record red reduce
refer regard region regular relevant reliable remain remember remind remove rename repeat replace
reply repo report repository represent research resolve resource respond response rest restart
resume retrieve retry revert review role room root round row rule safe sample save saw scale
scenario school scope score screen script search second section secure seek seen select send
sense sent sentence separate sequence series serious serve server service session setting seven
share shown side sign significant similar site situation six size skip slight slow smart social
software solution solve sort space speak special specify speed spend split stage stand standard
statement status stay store story straight strange strategy string strong structure struggle stuck
student study style subject submit succeed success suitable summarize summary suppose surface
switch table talk target team tech technical technique technology template ten term test text
third thought thousand throw tip title tomorrow tonight top topic total touch town track train
treat trigger trouble true trust turn typical unable undo unique unit unknown upload url usage
useful usual valid validate variable variety various verify video view visit visual walk warn
watch water web website week weekend weird welcome white whole wide win window wish woman women
wonder word workflow world worry worse worst worth yesterday young zero
"""
"""Words that name a subject, but are met in many."""
