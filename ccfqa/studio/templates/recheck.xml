{% import "parts.xml" as parts %}
<View className="ccfqa">
{{ parts.style() }}
<View className="sides">
<View>{{ parts.page() }}</View>
<View>{{ parts.wording() }}</View>
</View>
{{ parts.choices([("accept", "Accept"), ("retranslate", "Translate again"), ("reject", "Reject the item in every language")]) }}
{{ parts.field("note", "Note") }}
</View>
