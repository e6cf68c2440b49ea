{% import "parts.xml" as parts %}
<View className="ccfqa">
{{ parts.style() }}
<View className="sides">
<View className="side">{{ parts.page() }}</View>
<View className="side">{{ parts.wording() }}</View>
</View>
{{ parts.choices([("accept", "Accept"), ("retranslate", "Translate again"), ("reject", "Reject the item in every language")]) }}
{{ parts.field("note", "Note") }}
</View>
